"""The one rule by which an interval decides a claim."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from scipy import stats

from pelican_lib.studies.intervals import Estimate

MARGIN = 5.0  # points
SMALLEST_LEAD = 2.0  # points, where a paper gives no size


class Decision(NamedTuple):
    """``holds`` is ``None`` if the evidence can't tell. ``reason`` has no full stop."""

    holds: bool | None
    reason: str


class Rule(Protocol):
    """Decides from an estimate. ``str`` of it says how, in words."""

    def decide(self, found: Estimate) -> Decision: ...


@dataclass(frozen=True)
class Beats:
    """A beats B. ``effect`` is the paper's own lead, if it gives one."""

    effect: float | None = None

    @property
    def least(self) -> float:
        """The smallest lead that counts: a fifth of the paper's."""
        return SMALLEST_LEAD if self.effect is None else self.effect / 5

    def decide(self, found: Estimate) -> Decision:
        least = _points(self.least)
        if found.high < self.least:
            if found.low > 0:
                return Decision(False, f"The lead is real but far smaller: below {least}")
            return Decision(False, f"The lead's whole interval lies below {least}")
        if found.low > 0:
            return Decision(True, f"The lead's whole interval lies above 0{self._size(found)}")
        return Decision(None, f"The interval allows both no lead and one of {least}")

    def _size(self, found: Estimate) -> str:
        if self.effect is None:
            return ""
        if found.high < self.effect:
            return ", but ours is smaller than the paper's"
        if found.low > self.effect:
            return ", and ours is larger than the paper's"
        return ", and ours is like the paper's"

    def __str__(self) -> str:
        return (
            f"It fails if the lead's interval lies below {_points(self.least)}. Otherwise it holds "
            "if the interval lies above 0."
        )


@dataclass(frozen=True)
class Reaches:
    """A score is ``value``, or better. Where the point is that it is low, ``lower`` is better."""

    value: float
    margin: float = MARGIN
    lower: bool = False

    @property
    def threshold(self) -> float:
        """The worst score that still counts."""
        return self.value + self.margin if self.lower else self.value - self.margin

    def decide(self, found: Estimate) -> Decision:
        threshold = _points(self.threshold)
        if not self.lower and self.margin and found.low > self.value + self.margin:
            return Decision(True, f"Ours is higher: above {_points(self.value + self.margin)}")
        if found.low > self.threshold:
            return Decision(not self.lower, f"The whole interval lies above {threshold}")
        if found.high < self.threshold:
            return Decision(self.lower, f"The whole interval lies below {threshold}")
        return Decision(None, f"The interval spans {threshold}")

    def __str__(self) -> str:
        good, bad = ("below", "above") if self.lower else ("above", "below")
        return (
            f"It holds if the interval lies {good} {_points(self.threshold)}, and fails if it "
            f"lies {bad}."
        )


@dataclass(frozen=True)
class Alike:
    """A is like B."""

    margin: float = MARGIN

    def decide(self, found: Estimate) -> Decision:
        band = f"±{_points(self.margin)}"
        if -self.margin < found.low and found.high < self.margin:
            return Decision(True, f"The difference's whole interval lies within {band}")
        if found.low > self.margin or found.high < -self.margin:
            return Decision(False, f"The difference's whole interval lies outside {band}")
        return Decision(None, f"The difference may lie within {band} or outside")

    def __str__(self) -> str:
        return (
            f"It holds if the difference's interval lies within ±{_points(self.margin)}, and "
            "fails if it lies wholly outside."
        )


@dataclass(frozen=True)
class Happens:
    """Something can happen. It is judged seed by seed, since a mean would hide it."""

    def decide_each(self, leads: Sequence[Estimate]) -> Decision:
        """``leads`` has an estimate for each seed, which is above 0 where the thing happens."""
        count = sum(lead.low > 0 for lead in leads)
        reason = f"It happens in {count} of {len(leads)} seeds"
        if count >= 2:
            return Decision(True, reason)
        return Decision(False if count == 0 and len(leads) >= 5 else None, reason)

    def __str__(self) -> str:
        return (
            "It holds if it happens in two seeds, each beyond its own interval. It fails if it "
            "happens in none of five or more."
        )


@dataclass(frozen=True)
class LearnsMoreOften:
    """A beats B, where a seed either learns or fails, so that Student's interval is wrong."""

    def decide_each(self, first: Sequence[Estimate], second: Sequence[Estimate]) -> Decision:
        """Each side has a lead for each seed, which is above 0 if that seed learnt."""
        learnt = [sum(lead.low > 0 for lead in side) for side in (first, second)]
        table = [[learnt[0], len(first) - learnt[0]], [learnt[1], len(second) - learnt[1]]]
        counts = f"{learnt[0]} of {len(first)} seeds learn, against {learnt[1]} of {len(second)}"
        for holds, alternative in ((True, "greater"), (False, "less")):
            if stats.fisher_exact(table, alternative=alternative).pvalue < 0.025:
                return Decision(holds, counts)
        return Decision(None, f"{counts}, which could be chance")

    def __str__(self) -> str:
        return (
            "It holds if more seeds learn, by Fisher's exact test at 2.5% on one side. It fails "
            "if fewer do, by the same test."
        )


def decide(rule: Rule, found: Estimate) -> Decision:
    """Apply a rule, unless there is no interval to apply it to."""
    if not (found.n and math.isfinite(found.high - found.low)):
        return Decision(None, "There are too few observations for an interval")
    return rule.decide(found)


def exactly(holds: object, reason: str) -> Decision:
    """The decision of a check without noise. ``reason`` is for the case that it holds."""
    return Decision(True, reason) if holds else Decision(False, "It fails an exact check")


def _points(value: float) -> str:
    return f"{round(value, 2):g}".replace("-", "−")
