"""The statistics under the estimator: 95% intervals for a share, a mean and a crossed design."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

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

    def minus(self, constant: float) -> "Estimate":
        """The lead over a value that is known exactly."""
        return Estimate(self.value - constant, self.low - constant, self.high - constant, self.n)

    def within(self, lowest: float, highest: float) -> "Estimate":
        """The same estimate, with an interval cut to the values that are possible."""
        if not np.isfinite(self.high - self.low):
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))

    def __format__(self, spec: str) -> str:
        spec = re.sub(r"^[-+ ]?(?=\.)", r"\g<0>z", spec or ".1f")  # z keeps -0.001 from being -0.0
        if not np.isfinite(self.high - self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __str__(self) -> str:
        return format(self)


NOTHING = Estimate(np.nan, -np.inf, np.inf, 0)


def proportion(successes: ArrayLike) -> Estimate:
    """The share of independent true-or-false trials that are true, with Wilson's interval."""
    trials = np.asarray(successes, dtype=bool)
    if not trials.size:
        return NOTHING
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
    if units.empty:
        return NOTHING
    return replace(crossed_mean([units.dropna().to_numpy()[:, None]]), n=len(series))


def allow_for_unseen(found: Estimate, lowest: float) -> Estimate:
    """Widen the interval of a mean of scores that lie between ``lowest`` and 1.

    If the sampled scores happen to be alike, their variance is no guide. So this allows for the
    share of other problems that Wilson's bound says could have been missed.
    """
    missed = 1 - proportion(np.ones(found.n)).low
    low = min(found.low, found.value - missed * (found.value - lowest))
    return replace(found, low=low, high=max(found.high, found.value + missed * (1 - found.value)))


def unpaired(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two independent estimates. Of Wilson's intervals, this makes Newcombe's."""
    value = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - below), float(value + above), first.n + second.n)


def crossed_mean(grids: Sequence[np.ndarray]) -> Estimate:
    """The mean of some fixed grids, in each of which two random factors are crossed.

    Every draw of demonstrations meets every sentence, say, or every seed every task, so the cells
    are far from independent. The variance is that of a two-way layout with random effects, and
    the degrees of freedom are Satterthwaite's. A factor with one level adds nothing, so a grid of
    one column gives Student's interval over its rows.
    """
    terms = [term for grid in grids for term in _variance_terms(grid)]
    centre = float(np.mean([grid.mean() for grid in grids]))
    variance = sum(part for part, _ in terms)
    if not terms:
        half = np.inf
    elif variance < 1e-24:
        half = 0.0
    else:
        freedom = variance**2 / sum(part**2 / count for part, count in terms)
        half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variance) / len(grids))
    return Estimate(centre, centre - half, centre + half, sum(grid.shape[1] for grid in grids))


def _variance_terms(grid: np.ndarray) -> list[tuple[float, int]]:
    """The parts of the variance of the grid's mean, each with its degrees of freedom."""
    rows, columns = grid.shape
    by_row, by_column = grid.mean(axis=1), grid.mean(axis=0)
    terms = [(m.var(ddof=1) / len(m), len(m) - 1) for m in (by_row, by_column) if len(m) > 1]
    if len(terms) == 2:  # both hold the noise of single cells, which should count once
        residuals = grid - by_row[:, None] - by_column + grid.mean()
        freedom = (rows - 1) * (columns - 1)
        noise = (residuals**2).sum() / (freedom * grid.size)
        terms[0] = max(terms[0], (noise, freedom))  # a few rows can agree better than noise allows
        terms[1] = (max(terms[1][0] - noise, 0.0), columns - 1)
    return terms
