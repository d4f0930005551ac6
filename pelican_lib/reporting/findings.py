"""The one way to state a claim: a finding, the evidence for it, and the row that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pelican_lib.records import Record, commands
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.rules import Decision, Rule, decide
from pelican_lib.reporting.verdicts import Claim, Verdict, Whose

FEWEST_SEEDS = 3
FLOOR = 10.0  # points of exact match, under which a model has hardly begun a task

Scale = Literal["paper", "smaller", "rescored"]
_HOLDS = {
    "paper": Verdict.REPRODUCED,
    "smaller": Verdict.SMALLER_SCALE,
    "rescored": Verdict.RESCORED,
}


@dataclass(frozen=True)
class Evidence:
    """What the records say of a finding. ``value`` is what its rule judges.

    ``scale`` is ``paper`` only with the paper's own task and model. ``seeds`` counts training
    runs. ``obstacle`` says why this setting can't decide, as when every condition is at the floor.
    An exact check brings its own ``decision``, and ``corrected`` if a repaired form holds.
    """

    value: Estimate | float
    records: Sequence[Record]
    setting: str
    control: str = ""
    note: str = ""
    scale: Scale = "smaller"
    seeds: int | None = None
    obstacle: str = ""
    decision: Decision | None = None
    corrected: bool = False


@dataclass(frozen=True)
class Finding:
    """A finding as its paper states it, or one of ours. ``measure`` says what the values are.

    ``evidence`` gives ``None`` until the records exist. An exact check's ``rule`` is in words.
    ``formerly`` lists the ids that have merged into this one.
    """

    id: str
    claim: str
    measure: str
    paper_value: float | str | None
    rule: Rule | str
    evidence: Callable[[], Evidence | None]
    whose: Whose = "paper"
    note: str = ""
    formerly: tuple[str, ...] = ()
    command: str = ""


def exactly(
    holds: object,
    reason: str,
    value: Estimate | float,
    records: Sequence[Record],
    setting: str,
    control: str = "",
    *,
    scale: Scale = "paper",
    repaired: bool = False,
) -> Evidence:
    """The evidence of a check without noise. ``reason`` is for the case that it holds."""
    if not holds:
        reason = "It fails an exact check" + ", which a repaired form passes" * repaired
    decision = Decision(bool(holds), reason)
    return Evidence(
        value, records, setting, control, scale=scale, decision=decision, corrected=repaired
    )


def judge(finding: Finding, paper: str, command: str = "") -> Claim:
    """A finding's row. ``command`` would make its records, unless it has a command of its own."""
    row = Claim(
        finding.id,
        paper,
        finding.claim,
        finding.paper_value,
        str(finding.rule),
        finding.command or command,
        note=finding.note,
        whose=finding.whose,
        reason="Its run has not been recorded.",
        measure=finding.measure,
        formerly=finding.formerly,
    )
    if (evidence := finding.evidence()) is None:
        return row
    verdict, reason = verdict_on(finding.rule, evidence)
    return replace(
        row,
        value=evidence.value,
        command=commands(evidence.records),
        control=evidence.control,
        setting=evidence.setting,
        note=f"{finding.note} {evidence.note}".strip(),
        seeds=evidence.seeds,
        verdict=verdict,
        reason=f"{reason}.",
    )


def verdict_on(rule: Rule | str, evidence: Evidence) -> tuple[Verdict, str]:
    """The verdict, and its reason."""
    if evidence.obstacle:
        return Verdict.INCONCLUSIVE, evidence.obstacle
    if evidence.seeds is not None and evidence.seeds < FEWEST_SEEDS:
        seeds = "one training seed" if evidence.seeds == 1 else f"{evidence.seeds} training seeds"
        return Verdict.INCONCLUSIVE, f"It rests on {seeds}, and a verdict needs {FEWEST_SEEDS}"
    if evidence.decision:
        holds, reason = evidence.decision
    elif isinstance(rule, str) or not isinstance(evidence.value, Estimate):
        raise TypeError("Evidence needs a decision of its own, or else an estimate and a rule.")
    else:
        holds, reason = decide(rule, evidence.value)
    if holds is None:
        return Verdict.INCONCLUSIVE, reason
    if holds:
        return _HOLDS[evidence.scale], reason
    if evidence.corrected:
        return Verdict.CORRECTED, reason
    stand_in = ", in a smaller stand-in for the paper's setting" * (evidence.scale == "smaller")
    return Verdict.NOT_REPRODUCED, reason + stand_in
