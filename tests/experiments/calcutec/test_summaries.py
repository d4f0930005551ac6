import pandas as pd
import pytest

from pelican_lib.experiments.calcutec import figures, summaries
from pelican_lib.records import open_record


def test_a_seed_range_runs_from_the_worst_seed_to_the_best():
    rows = pd.DataFrame({"replicate": [0, 1, 2] * 2, "problem": [0, 0, 0, 1, 1, 1]})
    band = figures.seed_range(rows.assign(r1r2=[0.5, 0.9, 0.5, 0.7, 0.9, 0.7]), "r1r2")
    assert (band.low, band.value, band.high) == pytest.approx((60, 70, 90))


def test_a_comparison_shows_each_seed_beside_the_mean_and_the_rule():
    cell = "format == 'chain' and shots == 4 and kind == 'single' and shape == 'branching-3'"
    names = ("calcutec", "calcutec-seed1", "calcutec-seed2")
    seeds = [open_record(name)["outcomes"].query(cell) for name in names]
    each, pooled = ", ".join(f"{100 * s['r1r2'].mean():.0f}" for s in seeds), pd.concat(seeds)
    table = summaries.comparison({"small": "main"}, ["branching-3"])
    assert table["chain of thought, 4 shots"].to_dict() == {
        "small": f"{100 * pooled['r1r2'].mean():.0f} ({each})",
        "overlap rule": f"{100 * pooled['overlap'].mean():.0f}",
    }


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
