"""The one estimator: an accuracy, or a lead, over a table of trials. Both are in points.

A table has a row for each answer, and these columns beside an experiment's own:

``credit``
    1 if it was right, and 0 if it was wrong. A baseline on the same problems is a further column.
``problem``
    The same wherever two answers are to one problem.
``unit``, by default the problem
    Problems of one unit, such as the prompts of one task, are not independent.
``replicate``, if there are several
    The training seed, or the draw of demonstrations.
``stratum``, if there are several
    A fixed part of the test, such as a data set. Each counts equally.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pelican_lib.studies import intervals
from pelican_lib.studies.intervals import Estimate

Grids = list[pd.DataFrame]  # for each stratum, the mean credit by unit and replicate


def identify(columns: pd.DataFrame, source: str = "") -> pd.Series:
    """A number for each row, for ``problem`` or ``unit``. ``source`` is where it came from."""
    return pd.util.hash_pandas_object(columns.assign(source=source), index=False)


def where(trials: pd.DataFrame, conditions: Mapping[str, Any]) -> pd.DataFrame:
    """The rows that meet each condition: a value, a list or tuple of them, or ``None``."""
    places = np.arange(len(trials))
    for column, wanted in conditions.items():
        if wanted is not None:
            places = places[trials[column].take(places).isin(listed(wanted)).to_numpy()]
    return trials.take(places)


def listed(wanted: Any) -> list[Any]:
    """A condition's values."""
    return list(wanted) if isinstance(wanted, list | tuple) else [wanted]


def scored(trials: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The trials with the mean of other columns as their credit, less those that lack one."""
    credit = np.mean([trials[name].to_numpy(float, na_value=np.nan) for name in columns], axis=0)
    rows, known = trials.assign(credit=credit), ~np.isnan(credit)
    return rows if known.all() else rows[known]


def accuracy(trials: pd.DataFrame, score: str = "credit") -> Estimate:
    """The mean credit, with an interval over whatever is independent.

    Replicates that met the same units are crossed with them. Replicates with units of their own
    share nothing, so the interval is over replicates. One replicate's interval covers its units.
    """
    trials = scored(trials, score)
    if _are_coin_flips(trials):
        return intervals.proportion(trials["credit"]).percent()
    return _mean(_grids(trials), _problems(trials), lowest=0)


def lead(
    first: pd.DataFrame, second: pd.DataFrame, score: str = "credit", rival: str | None = None
) -> Estimate:
    """By how much one set of trials beats another, which is read in ``rival`` if that is given."""
    return lead_and_pairing(scored(first, score), scored(second, rival or score))[0]


def lead_and_pairing(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Estimate, bool]:
    """The lead, and whether it is paired.

    Sides that have the same replicates are paired in them, and in their units where they can be.
    Otherwise every replicate of each side counts, and none is dropped for want of a partner.
    """
    first, second = on_shared_problems(first, second)
    own, other = _grids(first), _grids(second)
    count = pd.concat([first["problem"], second["problem"]]).nunique()
    if len(own) == len(other) and all(map(_have_same_labels, own, other)):
        return _mean([a - b for a, b in zip(own, other, strict=True)], count, lowest=-1), True
    if len(own) == len(other) and min(replicates(first), replicates(second)) > 1:
        # The mean of these grids is the difference, and its interval is Welch's.
        grids = [2 * grid for grid in own] + [-2 * grid for grid in other]
        return _mean(grids, count, lowest=-1), False
    return intervals.unpaired(accuracy(first), accuracy(second)).within(-100, 100), False


def on_shared_problems(
    first: pd.DataFrame, second: pd.DataFrame, seed: str = "replicate"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each side's trials on the problems that both met, if those are enough to pair them on.

    Otherwise the sides come back whole. No value of the column ``seed`` is ever left out, so they
    must have the same seeds, or else one each.
    """
    sides = [first, second]
    if replicates(first) == replicates(second) == 1:
        sides = [side.assign(**{"replicate": 0, seed: 0}) for side in sides]
    if not all("replicate" in side for side in sides):
        return first, second
    own, other = (identify(side[["replicate", "problem"]]) for side in sides)
    kept = sides[0][own.isin(other).to_numpy()], sides[1][other.isin(own).to_numpy()]
    every_seed = {*kept[0][seed].unique()} == {*sides[0][seed].unique(), *sides[1][seed].unique()}
    most_problems = 2 * own[own.isin(other)].nunique() >= min(own.nunique(), other.nunique())
    return kept if every_seed and most_problems else (first, second)


def replicates(trials: pd.DataFrame) -> int:
    """How many seeds or draws the trials come from."""
    return trials["replicate"].nunique() if "replicate" in trials else min(len(trials), 1)


def by_replicate(trials: pd.DataFrame) -> list[pd.DataFrame]:
    """The trials of each seed or draw."""
    return _split(trials, "replicate")


def each_seed(trials: pd.DataFrame, score: str = "credit") -> list[float]:
    """The accuracy of each seed."""
    return [accuracy(rows, score).value for rows in by_replicate(trials)]


def _split(trials: pd.DataFrame, column: str) -> list[pd.DataFrame]:
    if column not in trials:
        return [trials] if len(trials) else []
    return [rows for _, rows in trials.groupby(column, observed=True)]


def _problems(trials: pd.DataFrame) -> int:
    return trials["problem"].nunique()


def _are_coin_flips(trials: pd.DataFrame) -> bool:
    """Whether each row is a right or wrong answer of one model, and independent of the rest."""
    if replicates(trials) > 1 or "unit" in trials or len(_split(trials, "stratum")) > 1:
        return False
    return trials["problem"].is_unique and bool(trials["credit"].isin([0, 1]).all())


def _grids(trials: pd.DataFrame) -> Grids:
    grids = []
    for rows in _split(trials, "stratum"):
        units = rows["unit"] if "unit" in rows else rows["problem"]
        replicate = rows["replicate"] if "replicate" in rows else np.zeros(len(rows), dtype=int)
        grid = rows["credit"].groupby([units, replicate]).mean().unstack()
        apart = grid.isna().to_numpy().any()
        grids.append(grid.mean().to_frame().T if apart else grid)
    return grids


def _have_same_labels(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return first.index.equals(second.index) and first.columns.equals(second.columns)


def _mean(grids: Iterable[pd.DataFrame], problems: int, lowest: float) -> Estimate:
    """The mean of scores that lie between ``lowest`` and 1."""
    if not problems:
        return intervals.NOTHING
    found = replace(intervals.crossed_mean([grid.to_numpy() for grid in grids]), n=problems)
    return intervals.allow_for_unseen(found, lowest).within(lowest, 1).percent()
