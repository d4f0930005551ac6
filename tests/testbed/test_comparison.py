import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import pelican_lib
from pelican_lib import cli
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.records import open_record
from pelican_lib.records.writing import save_record

RNG = np.random.default_rng(0)


def made_up(credits, facts=None, **values):
    """A run whose tasks have 200 prompts each."""
    cell = {"format": "plain", "kind": "single", "shape": "branching-3", "shots": 4}
    table = pd.DataFrame(cell | {"task": np.arange(len(credits)) // 200, "r1r2": credits})
    return save_record(Settings(**values), {"outcomes": table}, fingerprint="", facts=facts or {})


def coin(chance):
    return (RNG.random(2000) < chance).astype(float)


def test_seeds_with_worlds_of_their_own_are_pooled_and_paired():
    clean = [made_up(coin(p), seed=seed) for seed, p in enumerate((0.6, 0.75, 0.9))]
    noisy = [made_up(coin(p), seed=s, label_noise=0.2) for s, p in enumerate((0.5, 0.66, 0.78))]
    result = pelican_lib.compare(clean[0], noisy[::-1], clean)
    first, second = result.table.to_dict("records")
    assert (first["variant"], second["variant"]) == ("label_noise=0.0", "label_noise=0.2")
    a, b = ([100 * run["outcomes"]["r1r2"].mean() for run in runs] for runs in (noisy, clean))
    expected = stats.ttest_rel(a, b).confidence_interval()
    assert (second["lead_low"], second["lead_high"]) == pytest.approx(expected)
    assert second["paired"] and second["seeds"] == 3 and np.isnan(first["lead"])
    assert "different worlds" in result.notes[0]


def test_runs_of_different_worlds_are_not_paired_and_say_so():
    result = pelican_lib.compare(a=made_up(coin(0.7)), b=made_up(coin(0.7), seed=1, p_skip=0))
    assert result.table["paired"][1] is False and "not from the same worlds" in result.notes[0]


def test_one_world_pairs_single_runs_by_task():
    a, b = made_up(coin(0.6)), made_up(coin(0.8), model_seed=1, p_skip=0)
    tasks = [100 * run["outcomes"].groupby("task")["r1r2"].mean() for run in (b, a)]
    row = pelican_lib.compare(a, b).table.iloc[1]
    expected = stats.ttest_rel(*tasks).confidence_interval()
    assert (row["lead_low"], row["lead_high"]) == pytest.approx(expected)


def test_the_command_agrees_with_the_ledger_on_the_shipped_controls(tmp_path):
    runs = [*STUDY.runs("study-unstable"), *STUDY.runs("study")]
    files = ["--out", str(tmp_path / "a.csv"), "--plot", str(tmp_path / "a.png"), "--json"]
    command = ["compare", *(str(run.folder) for run in runs), *files]
    printed = CliRunner().invoke(cli.app, command, catch_exceptions=False)
    leads = {(r["test"], r["x"]): r for r in json.loads(printed.stdout) if r["lead"] is not None}
    row = leads["plain, single, branching-3", 8]
    claimed = ledger.rows("calcutec-cause-unstable")[0].value
    assert (row["lead"], row["lead_low"], row["lead_high"]) == pytest.approx(
        (claimed.value, claimed.low, claimed.high)
    )
    assert pd.read_csv(tmp_path / "a.csv")["lead_low"].dtype == float
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_arms_of_a_run_are_its_variants():
    table = pelican_lib.compare("arithmetic-paper-0", "arithmetic-paper-1").table
    seeds = table[table["test"] == "unseen"].set_index("variant")["seeds"]
    assert (seeds["multi-step"], seeds["single-step"]) == (1, 2)


def test_a_run_that_only_draws_its_curve_less_often_adds_its_arms_to_the_variant():
    table = pelican_lib.compare("arithmetic-paper-1", "arithmetic-paper-1-more").table
    seen = table[table["test"] == "seen"].set_index("variant")
    assert seen.index[0] == "single-step"
    assert seen.loc["multi-step", "lead"] == pytest.approx(-28.5, abs=0.05)


def test_the_count_of_evaluations_matters_where_they_can_end_a_run():
    runs = [made_up(coin(0.7), seed=n, eval_every=n, patience=2) for n in (1, 2)]
    assert [*pelican_lib.compare(runs).table["variant"]] == ["eval_every=1", "eval_every=2"]


def test_a_lead_between_different_arms_names_both():
    table = pelican_lib.compare(a="arithmetic-paper-1-more", b="arithmetic-signs-1").table
    assert [*table["variant"].unique()] == ["a: multi-step", "b: single-step"]


def test_an_arm_that_the_variants_share_is_set_against_itself():
    table = pelican_lib.compare(a="arithmetic-paper-0", b="arithmetic-signs-0").table
    assert [*table.dropna(subset="lead")["test"]] == ["seen, single-step", "unseen, single-step"]


def test_different_tasks_are_noted_with_what_differs():
    notes = pelican_lib.compare("arithmetic-paper-4", "arithmetic-sums-4").notes
    assert "are different tasks: they differ in operators." in notes[0]
    same_task = pelican_lib.compare("arithmetic-paper-0", "arithmetic-signs-0").notes
    assert "different tasks" not in str(same_task)


def test_a_keyword_takes_only_seeds_of_one_variant():
    ablations = [f"calcutec-study-{name}" for name in ("broken", "no-skip-seed1", "tenth-seed2")]
    with pytest.raises(PelicanError, match=r"'ablated' differ in .*p_skip"):
        pelican_lib.compare("calcutec-study", ablated=ablations)


def test_runs_of_two_models_with_one_name_are_not_seeds():
    runs = [made_up(coin(0.7), {"served": {"id": f"v{seed}"}}, seed=seed) for seed in (0, 1)]
    assert [*pelican_lib.compare(runs).table["seeds"]] == [1, 1]
    with pytest.raises(PelicanError, match="differ in the model's weights"):
        pelican_lib.compare(mine=runs)


def test_a_keyword_cannot_take_another_variant_s_name():
    with pytest.raises(PelicanError, match="Two variants are called 'calcutec'"):
        pelican_lib.compare("calcutec", calcutec="calcutec-unstable")


def test_accuracies_cover_the_same_problems_as_their_lead():
    result = pelican_lib.compare("verbalizers-fp32", "verbalizers-paper-sst2")
    direct = result.table[result.table["test"] == "sst2, direct"]
    assert [*direct["accuracy"]] == pytest.approx([100 * 44 / 96] * 2)
    assert [*direct["n"]] == [96, 96] and direct["lead"].iloc[1] == 0
    assert "answers are left out" in result.notes[-1]


def test_each_variant_has_its_own_baseline_where_they_share_different_problems():
    base, whole, part = coin(0.6), coin(0.7), coin(0.8)[:600]
    runs = [made_up(credits, p_skip=n / 10) for n, credits in enumerate((base, whole, part))]
    result = pelican_lib.compare(runs)
    expected = [
        [100 * own.mean(), 100 * other.mean(), 100 * (own - other).mean()]
        for own, other in ((whole, base), (part, base[:600]))
    ]
    np.testing.assert_allclose(result.table[["accuracy", "baseline", "lead"]][1:], expected)
    assert f"{100 * base[:600].mean():.1f}" in str(result)


def test_variants_with_other_seeds_keep_them_all_and_are_not_paired():
    clean = [made_up(coin(p), seed=seed) for seed, p in enumerate((0.6, 0.7, 0.95))]
    noisy = [made_up(coin(0.6), seed=seed, label_noise=0.2) for seed in (0, 1)]
    first, second = pelican_lib.compare(clean, noisy).table.to_dict("records")
    assert (first["seeds"], second["seeds"], second["paired"]) == (3, 2, False)
    assert second["lead"] == pytest.approx(second["accuracy"] - first["accuracy"])


def test_a_record_from_before_a_setting_is_of_the_same_world():
    old = open_record("calcutec")
    settings = Settings(**old.settings).replace(p_skip=0)
    new = save_record(settings, {"outcomes": old["outcomes"]}, fingerprint="", facts={})
    result = pelican_lib.compare(old, new)
    assert result.table["paired"].dropna().all() and "worlds" not in str(result.notes)


def test_the_printed_table_is_short_and_the_files_are_whole(tmp_path):
    def printed(*options):
        command = ["compare", "calcutec", "calcutec-unstable", *options]
        return CliRunner().invoke(cli.app, command, catch_exceptions=False).stdout

    text, rows = printed("--out", str(tmp_path / "all.csv")), json.loads(printed("--json"))
    assert len(text.splitlines()) <= 24 and max(map(len, text.splitlines())) < 100
    assert all(f"{row['lead']:+.1f} [" in text for row in rows if row["lead"] is not None)
    outcomes = [open_record(name)["outcomes"] for name in ("calcutec", "calcutec-unstable")]
    cells = sum(table.groupby(["format", "kind", "shape", "shots"]).ngroups for table in outcomes)
    assert len(rows) == len(pd.read_csv(tmp_path / "all.csv")) == cells
    assert f"12 of {cells} rows" in text


def test_a_short_printout_still_shows_every_variant():
    table = open_record("calcutec")["outcomes"].query("kind == 'triple'").assign(shots=99)
    settings = Settings(p_skip=0)
    apart = save_record(settings, {"outcomes": table[:50]}, fingerprint="", facts={})
    assert "apart" in str(pelican_lib.compare("calcutec", "calcutec-unstable", apart=apart))


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([], "Name the runs"),
        (["theory"], "no accuracies to compare"),
        (["calcutec", "arithmetic-paper-0"], "of one experiment"),
        (["calcutek"], "Did you mean 'calcutec'"),
    ],
)
def test_what_cannot_be_compared(runs, cause):
    with pytest.raises(PelicanError, match=cause):
        pelican_lib.compare(*runs)
