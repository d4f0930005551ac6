import json
from dataclasses import replace

import numpy as np
import pytest

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.experiments.theory import claims, figures, results, stages
from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.experiments.theory.stages import bridge, finite
from pelican_lib.records.writing import save_record
from pelican_lib.studies.claims import PELICAN_SOUP, Verdict, judge
from pelican_lib.theory.identity import split
from pelican_lib.theory.world import World, log

SMOKE = Settings(profile="smoke")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    return stages.run(SMOKE, tmp_path_factory.mktemp("theory"))


def verdicts():
    rows = (judge(claim, PELICAN_SOUP) for claim in claims.CLAIMS)
    return {row.id.removeprefix("theory-"): row.verdict for row in rows}


def test_a_run_fills_its_summary_and_figures(smoke):
    assert figures.summary(smoke).loc["worlds where the theorem holds", "result"] == "5"
    drawn = [
        figures.terms_figure(smoke["terms"]),
        figures.priors_figure(smoke["priors"]),
        figures.calcutec_figure(smoke["calcutec"]),
    ]
    assert all(axes.get_xlabel() and axes.lines for figure in drawn for axes in figure.axes)


def test_the_plotted_costs_add_up_to_the_loss(smoke):
    means = smoke["terms"].pivot(index="examples", columns="quantity", values="value")
    parts = means.drop(columns=["bound", "log_likelihood"]).sum(axis=1)
    assert parts.to_numpy() == pytest.approx(means["log_likelihood"].to_numpy())


def test_the_seed_decides_the_prompts(smoke):
    assert stages.fingerprint(SMOKE) == smoke.fingerprint
    assert stages.fingerprint(SMOKE.replace(seed=1)) != smoke.fingerprint


def test_the_code_still_makes_each_shipped_record():
    shipped = claims.STUDY.runs("full")
    assert shipped
    for record in shipped:
        assert stages.fingerprint(Settings(**record.settings)) == record.fingerprint
        columns = ["left", "right"]
        assert record["caveats"][columns].to_numpy() == pytest.approx(
            finite.check_caveats()[columns].to_numpy()
        )


def test_a_world_from_a_file(tmp_path):
    common = {"inputs": {"x": 1}, "delimiter": 1}
    latents = {
        "rival": {"prior": "7/8", "labels": {"x": {"bar": 1}}, **common},
        "task": {"prior": "1/8", "labels": {"x": {"foo": 1}}, **common},
    }
    path = tmp_path / "world.json"
    path.write_text(json.dumps({"target": "task", "latents": latents, "examples": []}))
    settings = SMOKE.replace(world_file=str(path), examples=1000)
    lengths, loss = results.curve(
        finite.term_curves(settings, finite.make_world(settings)), "log_likelihood", -1
    )
    assert (lengths[0], lengths[-1]) == (1, 1000)
    assert [each.value for each in loss] == pytest.approx([np.log(8)] * len(loss))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"natural_prior": 0.9, "flipped_prior": 0.2}, "add up to more than 1"),
        ({"prompts": 10**6, "examples": 100}, "over the limit"),
        ({"target_prior": 0}, "target_prior"),
    ],
)
def test_impossible_settings(values, message):
    with pytest.raises(PelicanError, match=message):
        Settings(**values)


def test_a_source_that_is_no_calcutec_record(smoke, tmp_path):
    with pytest.raises(UnavailableError, match="neither a run's folder"):
        bridge.find_source(SMOKE.replace(calcutec_record=str(tmp_path)))
    with pytest.raises(PelicanError, match="not 'calcutec'"):
        bridge.find_source(SMOKE.replace(calcutec_record=str(smoke.folder)))


def test_the_network_is_scored_on_each_label_as_written():
    import torch

    source = bridge.find_source(SMOKE)
    prompts, model = bridge.draw_prompts(SMOKE, source), bridge.load_model(source).cpu()
    expected = []
    for prompt in prompts:
        tokens = torch.tensor([*prompt.tokens(), prompt.verbalizer(prompt.query.label, (4, 5))])
        with torch.no_grad():
            losses = -model(tokens[None]).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])
        expected += losses[3::6, 0].tolist()  # an example is "x x x -> r ;"
    assert list(bridge.network_losses(prompts, source)["network"]) == pytest.approx(
        expected, abs=0.05 if torch.cuda.is_available() else 1e-3
    )


def test_the_calcutec_reader_is_the_reader_of_a_finite_world():
    """List every task of a tiny Calcutec world as a latent, and split the loss there."""
    source = bridge.find_source(SMOKE)
    tiny = {"atoms": 20, "rules_per_atom": 3, "min_depth": 2, "curriculum": ()}
    source = replace(source, settings=source.settings | tiny | {"max_entailed_share": 1})
    prompts = bridge.draw_prompts(SMOKE, source)
    prompt, inputs = prompts[0], prompts[0].task.inputs
    tasks = bridge.draw_tasks(inputs.world, bridge.KIND, bridge.SHAPE, 10**6, 0)
    pools = [task.pools[::order] for task in tasks for order in (1, -1)]
    joint = np.zeros((len(pools), len(inputs.premises), 2))
    for z, pair in enumerate(pools):
        for label, pool in enumerate(pair):
            joint[z, pool, label] = 1 / (2 * len(pool))
    world = World(
        *(tuple(map(str, range(count))) for count in joint.shape),
        log_prior=log(np.full(len(pools), 1 / len(pools))),
        log_input=log(joint.sum(axis=2)),
        log_label=log(joint > 0),
        log_delimiter=np.zeros(len(pools)),
        target=2 * [task.classes for task in tasks].index(prompt.task.classes),
    )
    examples = [(e.number, e.label) for e in (*prompt.demonstrations, prompt.query)]
    terms, table = split(world, np.array(examples)), bridge.reader_losses([prompt])
    assert table["reader"].cumsum().to_numpy() == pytest.approx(-terms.log_likelihood[1:])
    assert table["input_term"].cumsum().to_numpy() == pytest.approx(terms.input_term[1:])
    assert table["prior_term"].to_numpy() == pytest.approx(terms.prior_term[1:])


def test_the_shipped_verdicts():
    found = verdicts()
    corrected = {name for name, verdict in found.items() if verdict == Verdict.CORRECTED}
    assert corrected == {"second-term", "description-length"}
    assert not {Verdict.NOT_RUN, Verdict.NOT_REPRODUCED} & set(found.values())


def test_verdicts_follow_the_record(smoke, tmp_path, monkeypatch):
    tables = {name: smoke[name] for name in smoke.tables}
    tables["proofs"].loc[0, "theorem_slack"] = -0.01
    tables["caveats"]["holds"] = False
    settings = claims.STUDY.settings_for("full")
    save_record(settings, tables, fingerprint="", facts=smoke.facts, out=tmp_path / "theory")
    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path))
    found = verdicts()
    assert found["theorem"] == found["second-term"] == found["generation"] == "not reproduced"
