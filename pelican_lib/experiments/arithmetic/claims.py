"""The ledger's rows for the paper's Table 3, and for our control of its explanation."""

from dataclasses import replace

from pelican_lib.experiments.arithmetic.estimates import SEEN_ENOUGH, answers, lead, score, shipped
from pelican_lib.experiments.arithmetic.settings import MAIN_ARMS
from pelican_lib.records import Record
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, effect, holds

_SMALL = "pelican run arithmetic --set arms=multi-step,single-step,coverage,equal-tokens"
_PAPER = "pelican run arithmetic --profile full"
_LEADS: dict[str, tuple[str, float | str]] = {
    "single-step": (
        "Table 3: multi-step data generalise better than single-step data (lead, unseen test).",
        25.6,
    ),
    "coverage": (
        "The lead is more than coverage: it stays when single-step data show every pair.",
        "not tested",
    ),
    "equal-tokens": (
        "The lead is more than length: it stays when both models read as many tokens.",
        "not tested",
    ),
}


def claims() -> list[Claim]:
    """The leads are judged on the paper's task if it is recorded, and else on the small one."""
    large, small = shipped("paper"), shipped("small")
    leads = [_lead(rival, large or small, paper_scale=bool(large)) for rival in _LEADS]
    return [*leads, _seen(large)]


def _lead(rival: str, records: list[Record], *, paper_scale: bool) -> Claim:
    claim = Claim(
        f"arithmetic-over-{rival}",
        PELICAN_SOUP,
        *_LEADS[rival],
        rule=f"The interval of multi-step's lead over {rival}, on the unseen test, lies above 0.",
        command=f"{_SMALL} --out pelican_lib/recorded/arithmetic-small-0",
        note="No record has both models.",
    )
    records = [r for r in records if {"multi-step", rival} <= set(r.settings["arms"])]
    if not records:
        return claim
    table = answers(records)
    gap = lead(table, "multi-step", rival)
    scores = (f"{arm} {score(table, arm, 'unseen')}" for arm in ("multi-step", rival, "always 0"))
    undecided = gap.low <= 0 < gap.high
    return replace(
        claim,
        value=gap,
        control="; ".join(scores),
        setting=_setting(records),
        command=records[0].command,
        verdict=effect(gap, paper_scale=paper_scale),
        note="The interval spans 0, so the claim is not ruled out." if undecided else "",
    )


def _seen(records: list[Record]) -> Claim:
    claim = Claim(
        "arithmetic-seen",
        PELICAN_SOUP,
        "Table 3: on the paper's task, both models all but master the seen test (the lower one).",
        "97.5 and 99.3",
        f"Both score {SEEN_ENOUGH} or more.",
        f"{_PAPER} --out pelican_lib/recorded/arithmetic-paper-0",
        note="The paper's task has not been recorded: a seed takes about three core-hours.",
    )
    if not records:
        return claim
    table = answers(records)
    scores = {arm: found for arm in MAIN_ARMS if (found := score(table, arm, "seen"))}
    lower = min(scores.values(), key=lambda estimate: estimate.value)
    return replace(
        claim,
        value=lower,
        control="; ".join(f"{arm} {estimate}" for arm, estimate in scores.items()),
        setting=_setting(records),
        command=records[0].command,
        verdict=holds(len(scores) == 2 and lower.value >= SEEN_ENOUGH, paper_scale=True),
        note="",
    )


def _setting(records: list[Record]) -> str:
    first = records[0]
    return (
        f"{first.settings['numbers']} numbers modulo {first.settings['modulus']}, "
        f"{first.facts['parameters'] / 1e6:.1f}M parameters, "
        + (f"{len(records)} seeds" if len(records) > 1 else "one seed")
    )
