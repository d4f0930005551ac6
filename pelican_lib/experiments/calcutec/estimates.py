"""Accuracies whose intervals cover what is really independent.

Seeds with knowledge bases of their own share nothing, so the interval is over seeds. Seeds in one
world share their tasks, so the two are crossed. With one seed, an interval covers the tasks alone.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from pelican_lib.reporting.intervals import Estimate, crossed_mean

TASK = ["kind", "shape", "task"]


def select(
    outcomes: pd.DataFrame, format: str, shots: int | list[int], **columns: Any
) -> pd.DataFrame:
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
    """The mean over tasks of one reading or baseline, in points. A control may lack some."""
    rows = rows[rows[column].notna()]
    return _estimate([_grid(rows, rows[column])], len(rows)).within(0, 100)


def each_seed(rows: pd.DataFrame, column: str = "r1r2") -> list[float]:
    """The accuracy of each training seed, in points."""
    return _by_task(rows, rows[column]).mean().tolist()


def seed_range(rows: pd.DataFrame, column: str = "r1r2") -> Estimate:
    """The mean between the lowest and the highest seed. This is no confidence interval."""
    seeds = each_seed(rows, column)
    low, high = min(seeds), max(seeds)
    mean = float(np.clip(np.mean(seeds), low, high))  # rounding can put it outside equal seeds
    return Estimate(mean, low, high, len(rows))


def lead(rows: pd.DataFrame, column: str = "r1r2", over: str = "overlap") -> Estimate:
    """By how many points one column beats another on the same prompts."""
    rows = rows.dropna(subset=[column, over])
    return _estimate([_grid(rows, rows[column] - rows[over])], len(rows))


def difference(
    first: pd.DataFrame, second: pd.DataFrame, column: str = "r1r2", other: str | None = None
) -> Estimate:
    """By how many points one set of outcomes beats another, paired by world or else by task.

    The second is read in the column ``other``, if that is given.
    """
    if "world" in first and "world" in second and (shared := {*first.world} & {*second.world}):
        first, second = (rows[rows["world"].isin(shared)] for rows in (first, second))
    a, b = _grid(first, first[column]), _grid(second, second[other or column])
    paired = a.index.equals(b.index) and a.columns.equals(b.columns)
    return _estimate([a - b] if paired else [2 * a, -2 * b], len(first) + len(second))


def error_of_five_tasks(rows: pd.DataFrame, column: str = "r1r2") -> float:
    """The standard error of a mean over five tasks of each kind, as the paper's are, in points."""
    tasks = (100.0 * rows[column]).groupby([rows[name] for name in (*TASK, "replicate")])
    noise = (tasks.var() / tasks.size()).mean()  # of our few prompts a task
    spread = tasks.mean().groupby(["kind", "shape", "replicate"]).var().mean() - noise
    return float(np.sqrt(max(spread, 0) / (5 * rows["kind"].nunique())))


class Trend(NamedTuple):
    """The curve ``ceiling * exp(c / shots)``, and its widest ``miss`` of the data, in points."""

    c: float
    ceiling: float
    miss: float

    def at(self, shots: np.ndarray) -> np.ndarray:
        """The accuracy that it predicts."""
        return self.ceiling * np.exp(self.c / shots)


def trend(rows: pd.DataFrame, ceiling: float | None = 100) -> Trend:
    """Fit the paper's exp(c/T) by least squares, and the ``ceiling`` too if it is None."""
    means = 100 * rows[rows["shots"] > 0].groupby("shots")["r1r2"].mean()
    shots, points = means.index.to_numpy(), means.to_numpy()

    def curve(shots: np.ndarray, c: float, top: float | None = ceiling) -> np.ndarray:
        return top * np.exp(c / shots)

    c, *top = curve_fit(curve, shots, points, [-1, 100] if ceiling is None else [-1])[0].tolist()
    return Trend(c, ceiling or top[0], float(np.abs(curve(shots, c, *top) - points).max()))


def _by_task(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Points, with a row for each task and a column for each seed."""
    table = rows[TASK].assign(replicate=rows.get("replicate", 0), points=100.0 * values)
    return table.pivot_table("points", TASK, "replicate")


def _grid(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Points by task and seed, or by world alone if there are several."""
    grid = _by_task(rows, values)
    if "world" in rows and rows["world"].nunique() > 1:
        return grid.mean().groupby(rows.groupby("replicate")["world"].first()).mean().to_frame()
    return grid


def _estimate(grids: list[pd.DataFrame], n: int) -> Estimate:
    found = replace(crossed_mean([grid.to_numpy() for grid in grids]), n=n)
    return replace(found, low=-np.inf, high=np.inf) if len(grids[0]) < 2 else found
