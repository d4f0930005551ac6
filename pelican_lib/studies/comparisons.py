"""The tests that set a selection of trials against the paper's figure, or against a rival."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from pelican_lib.studies import estimates
from pelican_lib.studies.evidence import CellValue, Evidence, Value, number
from pelican_lib.studies.intervals import Estimate
from pelican_lib.studies.rules import (
    MARGIN,
    Alike,
    Decision,
    Happens,
    LearnsMoreOften,
    Reaches,
    Rule,
    decide,
)
from pelican_lib.studies.selection import Constant, Selection

_AT_THE_FLOOR = "Both sides are at the floor, so the test can't tell them apart"
_TWO_PRECISIONS = "The two sides were trained in different precisions"


class Cell(NamedTuple):
    """One of the figures that a row averages: the paper's, and what narrows a selection to it."""

    label: str
    paper: float
    where: Mapping[str, Any]


class Prerequisite(NamedTuple):
    """Unless a selection's accuracy is ``least`` or more, a test is not fair, for this reason."""

    selection: Selection
    least: float
    reason: str


@dataclass(frozen=True, kw_only=True)
class _OnTrials:
    """What the tests on trials share.

    Attributes:
        first: The trials that the claim is about.
        baselines: Further figures to show beside it.
        prerequisites: What must hold for the test to decide anything.
    """

    first: Selection
    baselines: tuple[Selection | Constant, ...] = ()
    prerequisites: tuple[Prerequisite, ...] = ()

    def _sides(self) -> tuple[Selection, ...]:
        return (self.first,)

    def commands(self) -> list[str]:
        """The commands of every variant that the test reads."""
        shown = [each for each in self.baselines if isinstance(each, Selection)]
        read = [*self._sides(), *shown, *(each.selection for each in self.prerequisites)]
        planned = (each for side in read for each in side.study.commands(side.variant))
        return list(dict.fromkeys(planned))

    def _evidence(
        self,
        value: Value,
        decision: Decision,
        rule: object,
        sides: Sequence[tuple[Selection, pd.DataFrame]],
        **more: Any,
    ) -> Evidence:
        study, variant = self.first.study, self.first.study.variant(self.first.variant)
        used = [side.records(trials) for side, trials in sides]
        shown = {each.label: _accuracy(each) for each in self.baselines}
        if obstacle := self._obstacle(sides):
            decision = Decision(None, obstacle)
        return Evidence(
            value,
            decision,
            str(rule),
            list(dict.fromkeys(record for records in used for record in records)),
            study.describe(used[0]) if study.describe else variant.label,
            variant.scale,
            more.pop("baselines", {}) | shown,
            seeds=min(estimates.replicates(rows) for _, rows in sides) if study.trained else None,
            **more,
        )

    def _obstacle(self, sides: Sequence[tuple[Selection, pd.DataFrame]]) -> str:
        for side, trials in sides:
            count, needed = estimates.replicates(trials), side.fewest_seeds()
            if count < needed:
                seeds = "one training seed" if count == 1 else f"{count} training seeds"
                return f"It rests on {seeds}, and a verdict needs {needed}"
        for each in self.prerequisites:
            if estimates.accuracy(each.selection.trials()).value < each.least:
                return each.reason
        if any(trials["replicate"].min() < side.seen_seeds for side, trials in sides):
            return "This test was chosen after seeing these seeds, so only fresh ones can decide it"
        return ""


@dataclass(frozen=True, kw_only=True)
class Score(_OnTrials):
    """An accuracy is the paper's.

    Attributes:
        margin: Estimates the paper's own 95% margin from the trials. The larger margin counts.
        cells: The figures that the accuracy is the mean of.
        chance: The accuracy of a guess. A margin that reaches down to it must not let a guess pass.
    """

    rule: Reaches
    chance: float | None = None
    margin: Callable[[pd.DataFrame], float] | None = None
    cells: tuple[Cell, ...] = ()

    def evidence(self) -> Evidence:
        """The accuracy, and each cell."""
        trials, rule = self.first.trials(), self.rule
        if self.margin:
            rule = _widened(rule, self.margin(trials))
        value = estimates.accuracy(trials)
        cells = [
            CellValue(label, paper, estimates.accuracy(_narrowed(trials, where)))
            for label, paper, where in self.cells
        ]
        decision = decide(rule, value)
        if decision.holds and self.chance is not None and value.low <= self.chance:
            decision = Decision(None, "It is within the margin, but may be no better than chance")
        decision = _naming_outliers(decision, cells, rule.margin)
        return self._evidence(value, decision, rule, [(self.first, trials)], cells=cells)


@dataclass(frozen=True, kw_only=True)
class Lead(_OnTrials):
    """One selection beats the strongest of its ``rivals``, or is like it.

    Attributes:
        floor: If both sides score less than this, the test can't tell them apart.
        margin: As for ``Score``, from the trials of both sides.
        cells: The leads that this one is the mean of.
        across_precisions: Whether the sides may have been trained in different precisions.
    """

    rivals: tuple[Selection | Constant, ...]
    rule: Rule
    floor: float = 0
    margin: Callable[[pd.DataFrame, pd.DataFrame], float] | None = None
    cells: tuple[Cell, ...] = ()
    across_precisions: bool = False

    def _sides(self) -> tuple[Selection, ...]:
        return (self.first, *(rival for rival in self.rivals if isinstance(rival, Selection)))

    def evidence(self) -> Evidence:
        """The lead, and the accuracy of each side."""
        trials, rule = self.first.trials(), self.rule
        scores: dict[str, Value] = {self.first.label: estimates.accuracy(trials)}
        scores |= {each.label: _accuracy(each) for each in self.rivals}
        rival = max(self.rivals, key=lambda each: number(scores[each.label]))
        against = rival if isinstance(rival, Constant) else rival.trials()
        if self.margin and isinstance(against, pd.DataFrame) and isinstance(rule, Reaches | Alike):
            rule = _widened(rule, self.margin(trials, against))

        value = _lead(trials, against)
        decision = decide(rule, value)
        sides = [(self.first, trials)]
        if isinstance(rival, Selection) and isinstance(against, pd.DataFrame):
            sides.append((rival, against))
            if max(map(number, scores.values())) < self.floor:
                decision = Decision(None, _AT_THE_FLOOR)
            if not self.across_precisions and _differ_in_precision(sides):
                decision = Decision(None, _TWO_PRECISIONS)

        cells = [
            CellValue(label, paper, _lead(trials, against, where))
            for label, paper, where in self.cells
        ]
        margin = rule.margin if isinstance(rule, Reaches | Alike) else MARGIN
        decision = _naming_outliers(decision, cells, margin)
        return self._evidence(value, decision, rule, sides, baselines=scores, cells=cells)


@dataclass(frozen=True, kw_only=True)
class CanHappen(_OnTrials):
    """Some seeds beat a ``rival``. The value is how many do."""

    rival: Constant
    rule: Happens = field(default_factory=Happens)

    def evidence(self) -> Evidence:
        """Each seed is judged on its own interval."""
        trials = self.first.trials()
        leads = [_lead(rows, self.rival) for rows in estimates.by_replicate(trials)]
        return self._evidence(
            sum(lead.low > 0 for lead in leads),
            self.rule.decide_each(leads),
            self.rule,
            [(self.first, trials)],
            baselines={self.rival.label: self.rival.points},
            note=f"The seeds lead by {'; '.join(map(str, leads))}.",
        )


@dataclass(frozen=True, kw_only=True)
class CountedSeeds(_OnTrials):
    """More seeds learn than of a ``rival``. A seed learns if it beats the column ``threshold``."""

    rival: Selection
    threshold: str
    rule: LearnsMoreOften = field(default_factory=LearnsMoreOften)

    def _sides(self) -> tuple[Selection, ...]:
        return self.first, self.rival

    def evidence(self) -> Evidence:
        """The value is the lead in accuracy. The counts decide."""
        sides = [(self.first, self.first.trials()), (self.rival, self.rival.trials())]
        own, other = (self._leads(trials) for _, trials in sides)
        decision = self.rule.decide_each(own, other)
        if _differ_in_precision(sides):
            decision = Decision(None, _TWO_PRECISIONS)
        scores = {side.label: estimates.accuracy(trials) for side, trials in sides}
        value = estimates.lead(sides[0][1], sides[1][1])
        return self._evidence(value, decision, self.rule, sides, baselines=scores)

    def _leads(self, trials: pd.DataFrame) -> list[Estimate]:
        seeds = estimates.by_replicate(trials)
        return [estimates.lead(rows, rows, rival=self.threshold) for rows in seeds]


def _accuracy(baseline: Selection | Constant) -> Value:
    if isinstance(baseline, Constant):
        return baseline.points
    return estimates.accuracy(baseline.trials())


def _lead(
    trials: pd.DataFrame, rival: pd.DataFrame | Constant, where: Mapping[str, Any] | None = None
) -> Estimate:
    own = _narrowed(trials, where or {})
    if isinstance(rival, Constant):
        return estimates.accuracy(own).minus(rival.points)
    return estimates.lead(own, _narrowed(rival, where or {}))


def _narrowed(trials: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """A cell's trials. Its ``score`` names a column to read in place of the credit."""
    conditions = {column: value for column, value in where.items() if column != "score"}
    return estimates.scored(estimates.where(trials, conditions), where.get("score", "credit"))


def _widened(rule: Any, margin: float) -> Any:
    return replace(rule, margin=max(rule.margin, round(margin, 1)))


def _naming_outliers(decision: Decision, cells: Sequence[CellValue], margin: float) -> Decision:
    far = [cell for cell in cells if abs(cell.ours.value - cell.paper) > 2 * margin]
    if not far:
        return decision
    named = "; ".join(f"{cell.label} ({cell.ours.value:.1f} against {cell.paper})" for cell in far)
    reason = f"{decision.reason}. Over {2 * margin:g} points from the paper's: {named}"
    return decision._replace(reason=reason)


def _differ_in_precision(sides: Sequence[tuple[Selection, pd.DataFrame]]) -> bool:
    """A record from before the precision was noted is no evidence of a difference."""
    precisions = [
        {record.facts.get("trained_on", {}).get("precision") for record in side.records(trials)}
        - {None}
        for side, trials in sides
    ]
    return all(precisions) and precisions[0] != precisions[1]
