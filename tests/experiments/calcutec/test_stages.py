import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from pelican_lib.calcutec.corpus import generate_with
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import (
    claims,
    data,
    estimates,
    evidence,
    stages,
    study,
    summaries,
)
from pelican_lib.experiments.calcutec.ablations import ABLATIONS
from pelican_lib.experiments.calcutec.exam import draw_exam
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec_corpus import stages as survey_stages
from pelican_lib.experiments.calcutec_corpus.settings import Settings as SurveySettings
from pelican_lib.experiments.calcutec_heads import stages as heads
from pelican_lib.experiments.calcutec_heads.settings import Settings as HeadSettings
from pelican_lib.records import open_record, open_record, recorded
from pelican_lib.reporting.findings import verdict_on
from pelican_lib.studies.rules import Beats
from pelican_lib.settings import parse_assignments
from pelican_lib.training import models

SMOKE = Settings(profile="smoke")
MODELS = {name: r for name, r in recorded("calcutec").items() if r.experiment == "calcutec"}


def test_a_run_is_repeatable_and_follows_its_seed(tmp_path, monkeypatch):
    first = stages.run(SMOKE.replace(save_model=True))
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "elsewhere"))
    again, other = stages.run(SMOKE.replace(save_model=False)), stages.run(SMOKE.replace(seed=1))
    pd.testing.assert_frame_equal(first["outcomes"], again["outcomes"])
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert len(first["outcomes"]) == 2 * 4 * 4
    reloaded = stages.evaluate(SMOKE, stages.load_model(first), draw_exam(SMOKE))
    assert reloaded["r1r2"].tolist() == first["outcomes"]["r1r2"].tolist()
    with pytest.raises(PelicanError, match="save_model"):
        stages.load_model(again)


def test_a_curriculum_carries_its_weights_and_its_counts_forward():
    settings = SMOKE.replace(atoms=40, curriculum="33/3/3/30", eval_every=30)
    corpus = stages.make_corpus(settings)
    history = stages.train(settings, corpus).history
    assert history["step"].tolist() == [30, 36] and history["lesson"].tolist() == [0, 1]
    alone = stages.train(settings.replace(curriculum=()), corpus).history
    assert history["validation_loss"].iloc[-1] < alone["validation_loss"].iloc[-1] - 0.2


def test_a_corpus_of_ones_own_is_trained_on_and_cut_to_the_window(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text(10 * (json.dumps({"text": "x1 x2 -> r1 ; " * 200}) + "\n"))
    record = stages.run(SMOKE.replace(corpus_file=str(path), context=128))
    assert record.facts["documents_cut_short"] == 10
    assert record.facts["trained_tokens"] == SMOKE.steps * SMOKE.batch_size * 128


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"shots": "0,3"}, "shots"),
        ({"shots": "200"}, "context"),
        ({"curriculum": "33/3"}, "curriculum"),
        ({"curriculum": "90/3/3/10"}, "curriculum"),
        ({"readings": "atoms"}, "r1r2"),
        ({"validation_share": 0}, "validation_share"),
        ({"held_out_share": 0, "kinds": "double-unseen"}, "held_out_share"),
        ({"tasks": 1000, "headline_queries": 10_000}, "at most"),
        ({"corpus_file": "no-such-file"}, "Can't read"),
    ],
)
def test_bad_settings_are_refused(changes, named):
    with pytest.raises(PelicanError, match=named):
        stages.run(SMOKE.replace(**changes))


def test_answers_agree_with_the_models_own_forward_pass():
    source = study.main_run()
    model, settings = stages.load_model(source), SMOKE.replace(headline_queries=8, shots=(16,))
    plain, chain = draw_exam(settings)

    def last_logits(tokens):
        with torch.no_grad():
            return model(torch.tensor([tokens])).logits[0, -1]

    def plain_answer(prompt):
        return COMMON[int(last_logits(prompt.tokens())[list(COMMON)].argmax())]

    def chain_answer(prompt):
        tokens, words = prompt.tokens(chain=True), make_world(settings).vocabulary.words
        for _ in range(40):
            tokens.append(int(last_logits(tokens).argmax()))
            if words[tokens[-1]] in ("r1", "r2", ";", "."):
                break
        return tokens[-1]

    for sheet, reply in ((plain, plain_answer), (chain, chain_answer)):
        expected = [reply(p) == COMMON[p.query.label != p.flipped] for p in sheet.prompts]
        assert stages.answer(model, sheet)["correct"].tolist() == expected
        # These prompts are the start of each task's recorded ones.
        rows = estimates.select(
            source["outcomes"], "chain" if sheet.chain else "plain", sheet.shots
        )
        assert rows[rows["task"] < 2].groupby("task").head(8)["r1r2"].tolist() == expected


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_removed_head_writes_nothing(recipe):
    model = models.untrained(SMOKE.replace(recipe=recipe), 20, 32, 0)
    tokens, block = torch.arange(12)[None], models.blocks(model)[0]
    ablated, whole = heads.without(model, [(0, 1)])(tokens).logits, model(tokens).logits
    projection = block.attn.c_proj if recipe == "paper" else block.self_attn.o_proj
    projection.register_forward_pre_hook(lambda _, inputs: inputs[0] * (torch.arange(16) < 8))
    torch.testing.assert_close(ablated, model(tokens).logits)
    assert not torch.allclose(ablated, whole)


def outcomes_of(grid):
    """Outcomes with a task for each row of the grid, and a seed for each column."""
    rows = [("single", "branching-3", *at, value) for at, value in np.ndenumerate(grid)]
    return pd.DataFrame(rows, columns=["kind", "shape", "task", "replicate", "r1r2"])


def test_with_one_seed_the_intervals_are_students_and_welchs():
    a, b = np.random.default_rng(0).uniform(0.4, 0.8, (2, 9, 1))
    paired = estimates.difference(outcomes_of(a), outcomes_of(b))
    unpaired = estimates.difference(outcomes_of(a), outcomes_of(b).assign(kind="double"))
    for ours, test in [
        (estimates.accuracy(outcomes_of(a)), stats.ttest_1samp(100 * a[:, 0], 0)),
        (paired, stats.ttest_rel(100 * a[:, 0], 100 * b[:, 0])),
        (unpaired, stats.ttest_ind(100 * a[:, 0], 100 * b[:, 0], equal_var=False)),
    ]:
        assert (ours.low, ours.high) == pytest.approx(tuple(test.confidence_interval()))


def test_seeds_that_disagree_widen_the_interval():
    estimate = estimates.accuracy(outcomes_of(np.tile([0.55, 0.6, 0.65], (9, 1))))
    expected = stats.ttest_1samp([55, 60, 65], 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected))


def test_a_seed_range_runs_from_the_worst_seed_to_the_best():
    band = estimates.seed_range(outcomes_of(np.array([[0.5, 0.9, 0.5], [0.7, 0.9, 0.7]])))
    assert (band.low, band.value, band.high) == pytest.approx((60, 70, 90))


def test_a_comparison_shows_each_seed_beside_the_mean_and_the_rule():
    seeds = outcomes_of(np.array([[0.5, 0.9], [0.7, 0.9]])).assign(overlap=0.55)
    outcomes = pd.concat(
        [seeds.assign(format="plain", shots=16), seeds.assign(format="chain", shots=4, r1r2=1.0)]
    )
    history = pd.DataFrame({"replicate": [0, 1], "tokens": 2e6, "chain": [0.5, 0.7]})
    table = summaries.comparison({"tenth": outcomes}, {"tenth": history})
    assert table.T.to_dict("list") == {
        "a tenth of the documents": [
            "75 [0, 100]",
            "60, 90",
            "100 [100, 100]",
            "100, 100",
            "none, 2.0",
        ],
        "overlap rule": ["55 [55, 55]", "", "55 [55, 55]", "", ""],
    }


def test_a_control_on_the_first_tasks_gives_what_it_gives_there_in_the_whole_exam():
    settings = SMOKE.replace(tasks=3, kinds=("single", "double"), readings=("r1r2", "untrained"))
    model, exam = models.untrained(settings, 41, 512, 5), draw_exam(settings)
    whole = stages.evaluate(settings, model, exam)
    part = stages.evaluate(settings.replace(control_tasks=2, bayes_kinds=("single",)), model, exam)
    whole.loc[whole["task"] == 2, ["untrained", "bayes"]] = np.nan
    whole.loc[whole["kind"] == "double", "bayes"] = np.nan
    pd.testing.assert_frame_equal(part, whole)
    rows = estimates.select(part, "plain", 16)
    found = estimates.accuracy(rows, "bayes")
    assert (found.n, found.value) == (8, pytest.approx(100 * rows["bayes"][:8].mean()))


def test_a_trend_recovers_its_curve_and_owns_up_to_a_ceiling():
    shots = np.array([2, 4, 8, 16])
    rows = pd.DataFrame({"shots": [0, *shots], "r1r2": [0.5, *0.7 * np.exp(-0.6 / shots)]})
    assert estimates.trend(rows, ceiling=None) == pytest.approx((-0.6, 70, 0), abs=1e-5)
    assert estimates.trend(rows, ceiling=70).c == pytest.approx(-0.6)
    assert estimates.trend(rows).miss > 15


def test_onset_ignores_a_rise_that_does_not_last():
    history = pd.DataFrame({"tokens": [1, 2, 3, 4], "chain": [0.7, 0.5, 0.7, 0.9]})
    assert summaries.onset(history) == 3
    assert summaries.onset(history[:2]) is None


@pytest.mark.parametrize("variant", study.VARIANTS)
def test_a_variants_command_gives_its_settings(variant):
    words = shlex.split(study.command(variant, 1))
    values = parse_assignments(words[i + 1] for i, word in enumerate(words) if word == "--set")
    assert Settings(profile=words[4], **values) == study.settings_for(variant, 1)


@pytest.mark.parametrize(
    ("close", "seeds", "judged", "verdict"),
    [
        (0.9, 3, 40, "reproduced at smaller scale"),
        (0.5, 3, 0, "not reproduced"),
        (0.9, 1, 20, "reproduced at smaller scale"),
        (0.5, 1, 20, "inconclusive"),
    ],
)
def test_a_row_is_judged_on_the_closest_setting_with_enough_seeds(
    monkeypatch, close, seeds, judged, verdict
):
    def table(score, count):
        return outcomes_of(np.full((4, count), score)).assign(format="plain", shots=16, world=0)

    def over_chance(rows):
        return estimates.lead(evidence.cells(rows, "plain", 16).assign(x=0.5), over="x"), ""

    runs = study.runs("main")
    monkeypatch.setattr(study, "runs", lambda name: runs)
    known = {"study": table(close, seeds), "main": table(0.7, 3)}
    known["tuned"] = table(0.1, 3).assign(shots=4)  # it never sat this test
    settings = [("tuned",), ("paper",), ("study",), ("main",)]
    found = evidence.closest(known.get, settings, Beats(), over_chance)
    assert found.value.value == pytest.approx(judged)
    assert verdict_on(Beats(), found)[0] == verdict


def test_an_ablation_is_read_at_8_shots(monkeypatch):
    scores = {8: 0.8, 16: 0.6}
    parts = [outcomes_of(np.full((4, 3), score)).assign(shots=n) for n, score in scores.items()]
    table = pd.concat(parts, ignore_index=True).assign(format="plain", world=0, overlap=0.5)
    monkeypatch.setattr(study, "table", {"study-no-skip": table}.get)
    assert ledger.find("calcutec-figure-6", claims.claims()).value.value == pytest.approx(30)


@pytest.mark.parametrize(
    ("shallow", "deep", "verdict"),
    [
        (0.5, 0.5, "inconclusive"),
        (0.7, 0.7, "not reproduced"),
        (0.5, 0.7, "reproduced at smaller scale"),
    ],
)
def test_figure_9_is_judged_on_four_premises_and_only_above_chance(
    monkeypatch, shallow, deep, verdict
):
    def table(score):
        scores = {"branching-3": 1 - score, "branching-4": score, "balanced-4": score}
        parts = [outcomes_of(np.full((4, 3), x)).assign(shape=name) for name, x in scores.items()]
        return pd.concat(parts, ignore_index=True).assign(format="plain", shots=8, world=0)

    row = next(row for each in ABLATIONS.values() for row in each.rows if row.id == "figure-9")
    own = next(name for name, each in ABLATIONS.items() if row in each.rows)
    runs = study.runs("main")
    monkeypatch.setattr(study, "runs", lambda name: runs)
    monkeypatch.setattr(study, "table", {row.rival: table(shallow), own: table(deep)}.get)
    found = ledger.find("calcutec-figure-9", claims.claims())
    assert found.value.value == pytest.approx(100 * (deep - shallow)) and found.verdict == verdict


@pytest.mark.parametrize("name", MODELS)
def test_the_code_still_makes_each_recorded_models_corpus_and_prompts(name):
    variant, seed = re.fullmatch(r"calcutec(?:-(?!seed)(.+?))?(?:-seed(\d+))?", name).groups()
    settings = study.settings_for(variant or "main", int(seed or 0))
    assert Settings(**MODELS[name].settings) == settings
    made = data.fingerprint(data.make_corpus(settings), draw_exam(settings))
    assert made == MODELS[name].fingerprint


def test_the_code_still_makes_the_survey_and_the_search_for_heads():
    survey, search = open_record("calcutec-corpus"), open_record("calcutec-heads")
    settings = SurveySettings(**survey.settings)
    made = data.fingerprint(survey_stages.generate(settings), survey_stages.draw_exam(settings))
    assert made == survey.fingerprint
    assert (
        heads.fingerprint(HeadSettings(**search.settings), study.main_run()) == search.fingerprint
    )


def test_a_corpus_with_one_step_replaced_can_be_trained_on():
    corpus = generate_with(Process(drop=lambda steps, proof, settings, rng: steps), SMOKE)
    assert len(corpus.tokens) > len(stages.make_corpus(SMOKE).tokens)
    assert stages.train(SMOKE, corpus).history["step"].iloc[-1] == SMOKE.steps


def test_a_chain_is_counted_once_by_its_first_slip():
    chains = pd.DataFrame(
        [(1, 1, 3, 2, 0), (0, 1, 3, 3, 0), (0, 1, 3, 1, 0), (0, 0, 3, 3, 1), (0, 0, 3, 0, 1)]
        + [(0, 0, 3, 0, 0)] * 5,
        columns=["r1r2", "answered", "steps", "first_invalid", "named_class"],
    )
    assert summaries.slips(chains.assign(shape="balanced-4"))["balanced-4"].to_dict() == {
        "right": 10,
        "sound steps, then an invalid answer": 10,
        "first step invalid": 10,
        "a later step invalid": 10,
        "sound, and names its class's atom": 10,
        "sound, and never reaches its class": 50,
    }


def test_a_variant_without_a_record_is_named_with_its_command():
    with pytest.raises(UnavailableError, match=r"'tuned' has no record\. `pelican run calcutec"):
        summaries.on_new_queries("main", "tuned")


def test_the_released_name_of_the_papers_world_leads_to_the_study():
    record = open_record("calcutec-study")
    assert open_record("calcutec-paper-world") == open_record("calcutec-paper-world") == record
    assert study.runs("paper-world")[0] == record and study.missing("paper-world") == []
