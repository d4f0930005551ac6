"""Accuracies whose intervals cover both the draw of the tasks and the training seeds.

Tasks and seeds are crossed, so their variances add. Satterthwaite's rule gives the degrees of
freedom. With one seed, an interval covers the tasks alone.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from pelican_lib.reporting.intervals import Estimate

TASK = ["kind", "shape", "task"]


def select(outcomes: pd.DataFrame, format: str, shots: int, **columns: Any) -> pd.DataFrame:
    """The prompts of one cell: of single, branching-3 tasks, unless told otherwise.

    A column's value may be a list, or ``None`` for all.
    """
    wanted = {"format": format, "shots": shots, "kind": "single", "shape": "branching-3"} | columns
    keep = np.ones(len(outcomes), dtype=bool)
    for column, value in wanted.items():
        if value is not None:
            keep &= outcomes[column].isin(value if isinstance(value, list) else [value]).to_numpy()
    return outcomes[keep]


def accuracy(rows: pd.DataFrame, column: str = "r1r2") -> Estimate:
    """The mean over tasks of one reading or baseline, in points."""
    grid = _grid(rows, rows[column])
    estimate = _combine(grid.mean().mean(), [grid.mean(axis=1), grid.mean()], len(rows))
    if not np.isfinite(estimate.low):
        return estimate
    return Estimate(estimate.value, max(estimate.low, 0), min(estimate.high, 100), estimate.n)


def each_seed(rows: pd.DataFrame, column: str = "r1r2") -> list[float]:
    """The accuracy of each training seed, in points."""
    return _grid(rows, rows[column]).mean().tolist()


def seed_range(rows: pd.DataFrame, column: str = "r1r2") -> Estimate:
    """The mean between the lowest and the highest seed. This is no confidence interval."""
    seeds = each_seed(rows, column)
    low, high = min(seeds), max(seeds)
    mean = float(np.clip(np.mean(seeds), low, high))  # rounding can put it outside equal seeds
    return Estimate(mean, low, high, len(rows))


def lead(rows: pd.DataFrame, column: str = "r1r2", over: str = "overlap") -> Estimate:
    """By how many points one column beats another on the same prompts."""
    grid = _grid(rows, rows[column] - rows[over])
    return _combine(grid.mean().mean(), [grid.mean(axis=1), grid.mean()], len(rows))


def difference(first: pd.DataFrame, second: pd.DataFrame, column: str = "r1r2") -> Estimate:
    """By how many points one set of outcomes beats another, paired if their tasks are the same."""
    a, b = _grid(first, first[column]), _grid(second, second[column])
    tasks = [a.mean(axis=1), b.mean(axis=1)]
    if a.index.equals(b.index):
        tasks = [tasks[0] - tasks[1]]
    value = a.mean().mean() - b.mean().mean()
    return _combine(value, [*tasks, a.mean(), b.mean()], len(first) + len(second))


def _grid(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Points, with a row for each task and a column for each seed."""
    table = rows[TASK].assign(replicate=rows.get("replicate", 0), points=100.0 * values)
    return table.pivot_table("points", TASK, "replicate")


def _combine(value: float, sources: list[pd.Series], n: int) -> Estimate:
    if len(sources[0]) < 2:
        return Estimate(float(value), -np.inf, np.inf, n)
    parts = [
        (float(stats.sem(s, nan_policy="omit")) ** 2, len(s) - 1) for s in sources if len(s) > 1
    ]
    variance, half = sum(part for part, _ in parts), 0.0
    if variance > 0:
        freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
        half = stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return Estimate(float(value), float(value - half), float(value + half), n)
