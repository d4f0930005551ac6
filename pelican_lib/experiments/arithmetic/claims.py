"""The ledger's rows for the paper's Table 3, and for our controls of its explanation."""

from dataclasses import replace
from typing import NamedTuple

from pelican_lib.experiments.arithmetic.estimates import (
    SEEN_ENOUGH,
    answers,
    having,
    lead,
    score,
    shipped,
)
from pelican_lib.records import Record, commands
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, effect, holds

_COMMAND = "pelican run arithmetic --profile full --out pelican_lib/recorded/arithmetic-paper-0"
_NO_RECORD = "No record has both models."


class _Lead(NamedTuple):
    id: str
    arm: str
    rival: str
    claim: str
    paper_value: float | str = "not tested"


_LEADS = [
    _Lead(
        "over-single-step",
        "multi-step",
        "single-step",
        "Table 3: multi-step data generalise better than single-step data (lead, unseen test).",
        25.6,
    ),
    _Lead(
        "merge-any-over-single-step",
        "merge-any",
        "single-step",
        "They also do if a step can absorb any earlier one, as the prose of appendix G.1 allows.",
        25.6,
    ),
    _Lead(
        "over-coverage",
        "multi-step",
        "coverage",
        "The lead is more than coverage: it stays when single-step data show every pair.",
    ),
    _Lead(
        "merge-any-over-coverage",
        "merge-any",
        "coverage",
        "It also stays if a step can absorb any earlier one.",
    ),
    _Lead(
        "over-equal-tokens",
        "multi-step",
        "equal-tokens",
        "The lead is more than length: it stays when both models read as many tokens.",
    ),
]
_SEEN = {
    "seen": (
        "multi-step",
        "Table 3: on the paper's task, both models all but master the seen test (the lower one).",
    ),
    "merge-any-seen": (
        "merge-any",
        "They both do if a step can absorb any earlier one (the lower one).",
    ),
}


def claims() -> list[Claim]:
    """A lead is judged on the paper's task if a record has both models, else on the small one."""
    large, small = shipped("paper"), shipped("small")
    return [
        *(_lead(row, large, small) for row in _LEADS),
        *(_seen(name, *row, large) for name, row in _SEEN.items()),
    ]


def _lead(row: _Lead, large: list[Record], small: list[Record]) -> Claim:
    rule = f"The interval of {row.arm}'s lead over {row.rival}, on the unseen test, lies above 0."
    claim = Claim(f"arithmetic-{row.id}", PELICAN_SOUP, row.claim, row.paper_value, rule, _COMMAND)
    arms = row.arm, row.rival
    if not (records := having(large, *arms) or having(small, *arms)):
        return replace(claim, note=_NO_RECORD)
    table = answers(records)
    gap = lead(table, *arms)
    undecided = gap.low <= 0 < gap.high
    return replace(
        claim,
        value=gap,
        control="; ".join(f"{arm} {score(table, arm, 'unseen')}" for arm in (*arms, "always 0")),
        setting=_setting(records),
        command=commands(records),
        verdict=effect(gap, paper_scale=_at_paper_scale(records)),
        note="The interval spans 0, so the claim is not ruled out." if undecided else "",
    )


def _seen(name: str, arm: str, text: str, large: list[Record]) -> Claim:
    rule = f"Both {arm} and single-step score {SEEN_ENOUGH} or more."
    claim = Claim(f"arithmetic-{name}", PELICAN_SOUP, text, "97.5 and 99.3", rule, _COMMAND)
    arms = arm, "single-step"
    if not (records := having(large, *arms)):
        return replace(claim, note=_NO_RECORD)
    table = answers(records)
    scores = {each: found for each in arms if (found := score(table, each, "seen"))}
    lower = min(scores.values(), key=lambda estimate: estimate.value)
    return replace(
        claim,
        value=lower,
        control="; ".join(f"{each} {estimate}" for each, estimate in scores.items()),
        setting=_setting(records),
        command=commands(records),
        verdict=holds(lower.value >= SEEN_ENOUGH, paper_scale=_at_paper_scale(records)),
    )


def _at_paper_scale(records: list[Record]) -> bool:
    """The paper's task with our small model is still a smaller scale."""
    return all(record.settings["profile"] == "paper" for record in records)


def _setting(records: list[Record]) -> str:
    first = records[0]
    return (
        f"{first.settings['numbers']} numbers modulo {first.settings['modulus']}, "
        f"{first.facts['parameters'] / 1e6:.1f}M parameters, "
        f"objective {first.settings['objective']}, "
        + (f"{len(records)} seeds" if len(records) > 1 else "one seed")
    )
