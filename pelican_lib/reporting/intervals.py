"""Estimates with 95% intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval, and the count of observations behind it."""

    value: float
    low: float
    high: float
    n: int

    def percent(self) -> "Estimate":
        """The same estimate in points out of 100."""
        return Estimate(100 * self.value, 100 * self.low, 100 * self.high, self.n)

    def __format__(self, spec: str) -> str:
        spec = spec or ".1f"
        if not np.isfinite(self.high - self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __str__(self) -> str:
        return format(self)


def proportion(successes: ArrayLike) -> Estimate:
    """The share of independent true-or-false trials that are true, with Wilson's interval."""
    trials = np.asarray(successes, dtype=bool)
    right = int(trials.sum())
    interval = stats.binomtest(right, trials.size).proportion_ci(method="wilson")
    return Estimate(right / trials.size, float(interval.low), float(interval.high), trials.size)


def mean(values: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """A mean with Student's interval. For a paired comparison, pass the differences.

    Values that share a cluster (a seed, a task) are not independent: each cluster's mean counts
    once. A single cluster gives no interval, and the bounds are then infinite.
    """
    series = pd.Series(np.asarray(values, dtype=float))
    units = series if clusters is None else series.groupby(np.asarray(clusters)).mean()
    centre, count = float(units.mean()), len(units)
    half = stats.t.ppf(0.975, count - 1) * units.std() / np.sqrt(count) if count > 1 else np.inf
    return Estimate(centre, float(centre - half), float(centre + half), len(series))


def accuracy(correct: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """A share of right answers, with the wider of ``proportion``'s and ``mean``'s bounds.

    Student's interval over clusters alone shrinks to nothing when they happen to agree. With one
    cluster the interval covers only the draw of the trials, and the text should say so.
    """
    pooled = proportion(correct)
    if clusters is None or len(set(np.asarray(clusters).tolist())) == 1:
        return pooled
    spread = mean(correct, clusters)
    low, high = min(spread.low, pooled.low), max(spread.high, pooled.high)
    return Estimate(spread.value, max(low, 0.0), min(high, 1.0), pooled.n)
