"""Which trials the Calcutec rows read, on made-up records whose truth is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pelican_lib
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec.ablations import DEEP, DEPTH_2
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.trials import paper_margin
from pelican_lib.records.writing import save_record

SHAPES = ("branching-3", "branching-4", "balanced-4")


def save(folder, variant, score, seeds=3, tasks=20):
    """A variant's records, in which each prompt has the credit ``score(row, seed)``."""
    cells = itertools.product(SHAPES, (8, 16), range(tasks), range(4))
    table = pd.DataFrame(cells, columns=["shape", "shots", "task", "prompt"])
    table = table.assign(format="plain", kind="single", overlap=0.5)
    return [
        save_record(
            STUDY.settings_for(variant, seed).replace(save_model=False),
            {"outcomes": table.assign(r1r2=[score(row, seed) for row in table.itertuples()])},
            fingerprint="",
            facts={"parameters": 1},
            out=folder / f"{variant}-{seed}",
        )
        for seed in range(seeds)
    ]


def test_an_ablation_is_read_at_8_shots(mine):
    save(mine, "study-no-skip", lambda row, seed: 0.8 if row.shots == 8 and seed else 0.5)
    (row,) = ledger.rows("calcutec-figure-6")
    assert (row.value, row.verdict) == (2, "reproduced at smaller scale")


@pytest.mark.parametrize(
    ("shallow", "deep", "verdict"),
    [
        (0.5, 0.5, "inconclusive"),
        (0.7, 0.7, "not reproduced"),
        (0.5, 0.7, "reproduced at smaller scale"),
    ],
)
def test_figure_9_is_judged_on_four_premises_and_only_above_chance(mine, shallow, deep, verdict):
    for variant, score in (("study-layers-2", shallow), ("study-layers-6", deep)):
        save(mine, variant, lambda row, _, x=score: 1 - x if row.shape == SHAPES[0] else x)
    (row,) = ledger.rows("calcutec-figure-9")
    assert (row.value.value, row.verdict) == (pytest.approx(100 * (deep - shallow)), verdict)


@pytest.mark.parametrize(("seeds", "tasks"), [(3, 20), (5, 20), (3, 30)])
def test_compare_and_the_ledger_give_one_lead(mine, seeds, tasks):
    """With the same seeds, with more seeds on one side, and with more tasks on one side."""
    rng = np.random.default_rng(0)
    stable = save(mine, DEPTH_2, lambda *_: float(rng.random() < 0.8), seeds, tasks)
    unstable = save(mine, "study-unstable", lambda *_: float(rng.random() < 0.5))
    table = pelican_lib.compare(unstable=unstable, stable=stable).table
    line = table.query("test == 'plain, single, branching-3' and x == 8").iloc[1]
    found = ledger.rows("calcutec-cause-unstable")[0].value
    assert (found.value, found.low, found.high) == pytest.approx(
        tuple(line[["lead", "lead_low", "lead_high"]])
    )
    assert line["paired"] == (seeds == 3)


def test_the_models_that_chose_the_test_can_t_pass_it_but_the_deeper_ones_can(mine):
    save(mine, DEPTH_2, lambda *_: 0.8, seeds=5)
    assert ledger.rows("calcutec-figure-2-learning")[0].verdict == "inconclusive"
    save(mine, DEEP, lambda *_: 0.8)
    assert ledger.rows("calcutec-figure-2-learning")[0].verdict.holds


def population(rng, kinds, seeds=40, tasks=240, prompts=8):
    """Trials whose chance of being right depends on the seed and the task, and those chances."""
    chances = 0.6 + rng.normal(0, 0.03, (seeds, 1, 1)) + rng.normal(0, 0.1, (seeds, kinds, tasks))
    places = np.indices((seeds, kinds, tasks, prompts)).reshape(4, -1)
    rows = pd.DataFrame(dict(zip(["replicate", "kind", "task"], places, strict=False)))
    right = rng.random(len(rows)) < np.repeat(chances.ravel(), prompts)
    return rows.assign(shape="branching-4", credit=right.astype(float)), chances


def resampled_margin(rng, chances, count=20_000):
    """Half the width of the middle 95% of papers with one model, and five tasks of each kind."""
    seeds, kinds, tasks = chances.shape
    seed, task = (
        rng.integers(seeds, size=(count, 1, 1)),
        rng.integers(tasks, size=(count, kinds, 5)),
    )
    papers = 100 * chances[seed, np.arange(kinds)[:, None], task].mean(axis=(1, 2))
    return np.ptp(np.quantile(papers, [0.025, 0.975])) / 2


@pytest.mark.parametrize("kinds", [1, 3])
def test_the_papers_margin_is_that_of_resampling_at_its_size(kinds):
    rng = np.random.default_rng(0)
    rows, chances = population(rng, kinds)
    assert paper_margin(rows) == pytest.approx(resampled_margin(rng, chances), rel=0.08)


def test_the_margin_of_a_lead_drops_what_the_two_sides_share():
    rng = np.random.default_rng(0)
    (first, own), (second, other) = population(rng, 1), population(rng, 1)
    apart = second.set_axis(second.index + len(first))
    expected = resampled_margin(rng, own - other)
    assert paper_margin(first, apart) == pytest.approx(expected, rel=0.08)
    assert paper_margin(first, second) == pytest.approx(expected, rel=0.08)
    assert paper_margin(first, first) == 0
