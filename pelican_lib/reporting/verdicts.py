"""A row of the claim ledger, and the rules that give it a verdict."""

from dataclasses import dataclass
from enum import StrEnum

from pelican_lib.reporting.intervals import Estimate

PELICAN_SOUP = "Chiang and Yogatama"
RATIONALES = "Bueno et al."


class Verdict(StrEnum):
    """What our evidence says of a claim."""

    REPRODUCED = "reproduced"
    SMALLER_SCALE = "reproduced at smaller scale"
    RESCORED = "rescored"
    NOT_REPRODUCED = "not reproduced"
    CORRECTED = "corrected"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Claim:
    """One result of a paper beside ours. Accuracies are in points out of 100.

    ``rule`` says in words what decides the verdict. ``value`` is an ``Estimate``, or a number
    where it is exact. A row that is not run says why in ``note``.
    """

    id: str
    paper: str
    claim: str
    paper_value: float | str | None
    rule: str
    command: str
    value: Estimate | float | None = None
    control: str = ""
    setting: str = ""
    verdict: Verdict = Verdict.NOT_RUN
    note: str = ""


def holds(condition: bool, *, paper_scale: bool) -> Verdict:
    """The verdict on a claim whose rule came out as ``condition``."""
    if not condition:
        return Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if paper_scale else Verdict.SMALLER_SCALE


def effect(difference: Estimate, *, paper_scale: bool) -> Verdict:
    """A claim that one thing beats another holds if the whole interval of its lead is above 0."""
    return holds(difference.low > 0, paper_scale=paper_scale)
