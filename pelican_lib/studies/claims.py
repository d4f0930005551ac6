"""A claim is a sentence and a test. Judging it on the records gives a row of the ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal, NamedTuple

from pelican_lib.studies.evidence import CellValue, Evidence, Test, Value
from pelican_lib.studies.selection import NotRunError

PELICAN_SOUP = "Chiang and Yogatama"
RATIONALES = "Bueno et al."
PAPERS = {
    PELICAN_SOUP: f"{PELICAN_SOUP}: Pelican Soup",
    RATIONALES: f"{RATIONALES}: Induced Natural Language Rationales and Interleaved Markup Tokens",
}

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

    @property
    def holds(self) -> bool:
        """Whether the claim holds, at any scale."""
        return self in _HOLDS.values()

    def words(self, whose: Whose) -> str:
        """What a page says. A claim of our own has nothing to reproduce: it holds or it doesn't."""
        if whose == "ours" and self.holds:
            return "holds"
        if whose == "ours" and self is Verdict.NOT_REPRODUCED:
            return "doesn't hold"
        return str(self)


_HOLDS = {
    "paper": Verdict.REPRODUCED,
    "smaller": Verdict.SMALLER_SCALE,
    "rescored": Verdict.RESCORED,
}


@dataclass(frozen=True)
class Claim:
    """A finding as its paper states it, or one of ours.

    Attributes:
        measure: What the values are.
        test: Where the paper's text can be read in several ways, a test for each reading. A
            reading's name completes the words "It holds if".
        chapter: The notebook that discusses it.
    """

    id: str
    text: str
    measure: str
    test: Test | Mapping[str, Test]
    chapter: str
    paper_value: float | str | None = None
    whose: Whose = "paper"
    note: str = ""


class Reading(NamedTuple):
    """How a claim fares under one reading of the paper."""

    name: str
    value: Value | None
    verdict: Verdict


@dataclass(frozen=True)
class Row:
    """A claim with its verdict. Accuracies and leads are in points, and ``seeds`` are trainings."""

    id: str
    paper: str
    claim: str
    measure: str
    paper_value: float | str | None
    whose: Whose
    chapter: str
    rule: str
    command: str
    verdict: Verdict = Verdict.NOT_RUN
    reason: str = "Its run has not been recorded."
    value: Value | None = None
    baselines: Mapping[str, Value] = field(default_factory=dict)
    cells: Sequence[CellValue] = ()
    readings: Sequence[Reading] = ()
    setting: str = ""
    seeds: int | None = None
    note: str = ""

    @property
    def verdict_words(self) -> str:
        """The verdict as a page says it."""
        return self.verdict.words(self.whose)


def judge(claim: Claim, paper: str) -> Row:
    """A claim's row. It holds if it does under any reading, and fails only if it does under all."""
    if not isinstance(claim.test, Mapping):
        return _judge_test(claim, claim.test, paper)
    rows = {name: _judge_test(claim, test, paper) for name, test in claim.test.items()}
    name, best = min(rows.items(), key=lambda item: _rank(item[1].verdict))
    if best.verdict is Verdict.NOT_RUN and any(row.value is not None for row in rows.values()):
        name, best = next(item for item in rows.items() if item[1].value is not None)
        best = replace(best, verdict=Verdict.INCONCLUSIVE)
    others = [f"If {other}: {row.verdict_words}." for other, row in rows.items() if other != name]
    reason = " ".join([f"If {name}: {best.reason[0].lower()}{best.reason[1:]}", *others])
    readings = [Reading(name, row.value, row.verdict) for name, row in rows.items()]
    return replace(best, reason=reason, readings=readings)


def verdict_on(evidence: Evidence) -> tuple[Verdict, str]:
    """The verdict, and its reason."""
    holds, reason = evidence.decision
    if holds is None:
        return Verdict.INCONCLUSIVE, reason
    if holds:
        return _HOLDS[evidence.scale], reason
    if evidence.corrected:
        return Verdict.CORRECTED, reason
    return Verdict.NOT_REPRODUCED, reason


def _rank(verdict: Verdict) -> int:
    """The reading that is kindest to a claim comes first."""
    return 0 if verdict.holds else {Verdict.INCONCLUSIVE: 1, Verdict.NOT_RUN: 2}.get(verdict, 3)


def _judge_test(claim: Claim, test: Test, paper: str) -> Row:
    row = Row(
        id=claim.id,
        paper=paper,
        claim=claim.text,
        measure=claim.measure,
        paper_value=claim.paper_value,
        whose=claim.whose,
        chapter=claim.chapter,
        rule=str(test.rule),
        command="",
        note=claim.note,
    )
    try:
        evidence = test.evidence()
    except NotRunError:
        return replace(row, command=" && ".join(test.commands()))

    verdict, reason = verdict_on(evidence)
    if verdict is Verdict.NOT_REPRODUCED and claim.whose == "paper" and evidence.scale == "smaller":
        reason += ". Our setting is a smaller stand-in for the paper's"
    return replace(
        row,
        verdict=verdict,
        reason=f"{reason}.",
        rule=evidence.rule,
        command=" && ".join(dict.fromkeys(record.command for record in evidence.records)),
        value=evidence.value,
        baselines=evidence.baselines,
        cells=evidence.cells,
        setting=evidence.setting,
        seeds=evidence.seeds,
        note=f"{claim.note} {evidence.note}".strip(),
    )
