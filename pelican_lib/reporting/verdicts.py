"""A row of the claim ledger. ``findings`` makes one, and ``rules`` decides it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pelican_lib.reporting.intervals import Estimate

PELICAN_SOUP = "Chiang and Yogatama"
RATIONALES = "Bueno et al."

Whose = Literal["paper", "ours"]


class Verdict(StrEnum):
    """What our evidence says of a claim."""

    REPRODUCED = "reproduced"
    SMALLER_SCALE = "reproduced at smaller scale"
    RESCORED = "rescored"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    CORRECTED = "corrected"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Claim:
    """One result of a paper beside ours. Accuracies are in points out of 100.

    ``rule`` says in words what decides the verdict. ``value`` is an ``Estimate``, or a number
    where it is exact, and ``measure`` says of what. ``seeds`` counts the training runs behind it.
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
    whose: Whose = "paper"
    seeds: int | None = None
    reason: str = ""
    measure: str = ""
    formerly: tuple[str, ...] = ()


def holds(condition: bool, *, paper_scale: bool) -> Verdict:
    """The verdict on a claim whose rule came out as ``condition``."""
    if not condition:
        return Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if paper_scale else Verdict.SMALLER_SCALE


def effect(difference: Estimate, *, paper_scale: bool) -> Verdict:
    """Whether a lead's whole interval is above 0. The ledger uses ``rules.Beats``."""
    return holds(difference.low > 0, paper_scale=paper_scale)
