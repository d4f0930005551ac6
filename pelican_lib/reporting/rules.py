"""The one rule by which an interval decides a claim. Noise can only leave a claim undecided."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pelican_lib.reporting.intervals import Estimate

MARGIN = 5.0  # points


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
        """The smallest lead that counts: half of the paper's."""
        return MARGIN if self.effect is None else self.effect / 2

    def decide(self, found: Estimate) -> Decision:
        least = _points(self.least)
        if found.low > 0 and found.value >= self.least:
            return Decision(True, f"The lead is {least} or more, and its interval lies above 0")
        if found.high < self.least:
            if found.low > 0:
                return Decision(False, f"It is a smaller effect: above 0, but below {least}")
            return Decision(False, f"The lead's whole interval lies below {least}")
        if found.low > 0:
            return Decision(None, f"The lead is above 0, but may or may not reach {least}")
        return Decision(None, f"The interval allows both no lead and one of {least}")

    def __str__(self) -> str:
        least = _points(self.least)
        return (
            f"It holds if the lead is at least {least} and its interval lies above 0. It fails if "
            f"the interval lies below {least}."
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


def decide(rule: Rule, found: Estimate) -> Decision:
    """Apply a rule, unless there is no interval to apply it to."""
    if not (found.n and math.isfinite(found.high - found.low)):
        return Decision(None, "There are too few observations for an interval")
    return rule.decide(found)


def _points(value: float) -> str:
    return f"{round(value, 2):g}".replace("-", "−")
