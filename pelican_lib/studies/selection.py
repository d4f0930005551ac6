"""A selection names some trials of a study. A claim compares two of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from pelican_lib.records import Record
from pelican_lib.studies import estimates
from pelican_lib.studies.study import Study


class NotRunError(LookupError):
    """No record holds the trials that a selection names."""


@dataclass(frozen=True)
class Selection:
    """The trials of a study's ``variant`` that meet ``where``, read in the columns ``scores``.

    If it was chosen after seeing the first ``seen_seeds``, only later ones can give a verdict.
    """

    label: str
    study: Study
    variant: str
    where: Mapping[str, Any] = field(default_factory=dict)
    scores: tuple[str, ...] = ("credit",)
    seen_seeds: int = 0

    def but(
        self,
        label: str | None = None,
        *,
        variant: str | None = None,
        scores: tuple[str, ...] | None = None,
        **where: Any,
    ) -> Self:
        """The same selection with some things changed."""
        return replace(
            self,
            label=label or self.label,
            variant=variant or self.variant,
            scores=scores or self.scores,
            where={**self.where, **where},
        )

    def trials(self) -> pd.DataFrame:
        """Its rows. If any value that it asks for was never tested, it has none to give."""
        table = self.study.trials(self.variant)
        if not {*self.where, *self.scores} <= set(table.columns):
            raise NotRunError(self.label)
        rows = estimates.scored(estimates.where(table, self.where), *self.scores)
        asked = {column: wanted for column, wanted in self.where.items() if wanted is not None}
        for column, wanted in asked.items():
            if set(estimates.listed(wanted)) - set(rows[column].unique()):
                raise NotRunError(self.label)
        if self.seen_seeds:
            fresh = rows[rows["replicate"] >= self.seen_seeds]
            return fresh if estimates.replicates(fresh) >= self.fewest_seeds() else rows
        return rows

    def records(self, trials: pd.DataFrame) -> list[Record]:
        """The records from which some of its trials come."""
        runs = self.study.runs(self.variant)
        return [runs[number] for number in sorted(trials["run"].unique())]

    def fewest_seeds(self) -> int:
        """How many seeds a verdict needs."""
        return self.study.fewest_seeds(self.variant)


@dataclass(frozen=True)
class Constant:
    """A baseline that needs no run, such as chance, or a figure that a paper quotes."""

    label: str
    points: float
