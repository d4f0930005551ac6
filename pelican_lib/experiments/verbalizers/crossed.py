"""An interval for a score that depends on two random draws: demonstrations and test sentences."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from pelican_lib.reporting.intervals import Estimate


def crossed_mean(grids: Sequence[np.ndarray]) -> Estimate:
    """The mean over data sets, each a grid with a row a draw and a column a sentence.

    Every draw meets every sentence, so the cells are far from independent. The variance is that
    of a two-way layout with random effects, and the degrees of freedom are Satterthwaite's.
    The data sets are fixed. With one draw the interval covers only the choice of sentences.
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
        half = stats.t.ppf(0.975, freedom) * np.sqrt(variance) / len(grids)
    return Estimate(centre, centre - half, centre + half, sum(grid.shape[1] for grid in grids))


def _variance_terms(grid: np.ndarray) -> list[tuple[float, int]]:
    """The parts of the variance of the grid's mean, each with its degrees of freedom."""
    draws, sentences = grid.shape
    by_draw, by_sentence = grid.mean(axis=1), grid.mean(axis=0)
    terms = [(m.var(ddof=1) / len(m), len(m) - 1) for m in (by_draw, by_sentence) if len(m) > 1]
    if len(terms) == 2:  # both hold the noise of single cells, which should count once
        residuals = grid - by_draw[:, None] - by_sentence + grid.mean()
        freedom = (draws - 1) * (sentences - 1)
        noise = (residuals**2).sum() / (freedom * grid.size)
        terms[0] = max(terms[0], (noise, freedom))  # a few draws can agree better than noise allows
        terms[1] = (max(terms[1][0] - noise, 0.0), sentences - 1)
    return terms
