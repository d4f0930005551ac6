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
from pelican_lib.records import save_record

RNG = np.random.default_rng(0)


def made_up(credits, **values):
    """A run whose ten tasks have 200 prompts each."""
    cell = {"format": "plain", "kind": "single", "shape": "branching-3", "shots": 4}
    table = pd.DataFrame(cell | {"task": np.arange(2000) // 200, "r1r2": credits})
    return save_record(Settings(**values), {"outcomes": table}, fingerprint="", facts={})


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
    names = [
        f"calcutec-study{kind}{s}" for kind in ("", "-broken") for s in ("", "-seed1", "-seed2")
    ]
    files = ["--out", str(tmp_path / "a.csv"), "--plot", str(tmp_path / "a.png"), "--json"]
    printed = CliRunner().invoke(cli.app, ["compare", *names, *files], catch_exceptions=False)
    leads = {(r["test"], r["x"]): r for r in json.loads(printed.stdout) if r["lead"] is not None}
    row = leads["plain, single, branching-3", 8]
    claim = next(
        c for c in ledger.catalogue.part("calcutec", "claims").claims() if "broken" in c.id
    )
    assert (-row["lead_high"], -row["lead_low"]) == pytest.approx(
        (claim.value.low, claim.value.high)
    )
    assert pd.read_csv(tmp_path / "a.csv")["lead_low"].dtype == float
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_arms_of_a_run_are_its_variants():
    table = pelican_lib.compare("arithmetic-paper-0", "arithmetic-paper-1").table
    seeds = table[table["test"] == "unseen"].set_index("variant")["seeds"]
    assert (seeds["multi-step"], seeds["single-step"]) == (1, 2)


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (["theory"], "no accuracies to compare"),
        (["calcutec", "arithmetic-paper-0"], "of one experiment"),
        (["calcutek"], "Did you mean 'calcutec'"),
    ],
)
def test_what_cannot_be_compared(runs, cause):
    with pytest.raises(PelicanError, match=cause):
        pelican_lib.compare(*runs)
