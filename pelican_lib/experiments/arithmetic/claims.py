"""The ledger's rows for the paper's Table 3, and for our controls of its explanation."""

from collections.abc import Callable, Iterable
from functools import cache, partial

import pandas as pd

from pelican_lib.experiments.arithmetic import study
from pelican_lib.experiments.arithmetic.estimates import (
    answers,
    having,
    lead,
    score,
    seeds,
    shipped,
)
from pelican_lib.records import Record
from pelican_lib.reporting.findings import FEWEST_SEEDS, Evidence, Finding, judge
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.rules import Beats, Reaches
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim

PAPER_LEAD = 25.6
PRINTED, SUMS = ("gpt2", "paper"), ("gpt2-sums", "sums")  # the closest setting comes first
MULTI, SINGLE = "multi-step", "single-step"

Tables = Callable[[str], pd.DataFrame]


def claims() -> list[Claim]:
    """Each row is judged on the closest series that has enough seeds."""
    tables = cache(lambda series: answers(shipped(series)))

    def over(name: str, claim: str, series: tuple[str, ...], arm: str, rival: str) -> Finding:
        return Finding(
            f"arithmetic-{name}",
            claim,
            f"lead of {arm} over {rival} on the unseen test, in points",
            PAPER_LEAD if rival == SINGLE else None,
            Beats(PAPER_LEAD if rival == SINGLE else None),
            partial(_lead, tables, series, arm, rival),
            whose="paper" if (arm, rival) == (MULTI, SINGLE) else "ours",
            formerly=_FORMERLY.get(name, ()),
            command=study.commands(series[-1]),
        )

    def by_loss(name: str, claim: str, first: str, second: str) -> Finding:
        return Finding(
            f"arithmetic-{name}",
            claim,
            "lead on the unseen test, in points",
            None,
            Beats(),
            partial(_objectives, tables, first, second),
            whose="ours",
            command=study.commands(first, second),
        )

    steps = "data with steps generalise better than bare results"
    coverage = "steps do more than show the missing pairs of numbers"
    findings = [
        over("over-single-step", f"Table 3: {steps}.", PRINTED, MULTI, SINGLE),
        Finding(
            "arithmetic-seen",
            "Table 3: both kinds of data all but master the seen test.",
            "seen accuracy of the multi-step model, the weaker one, in per cent",
            97.5,
            Reaches(97.5),
            partial(_seen, tables),
            command=study.commands("paper"),
        ),
        over("sums", f"Table 3, read as sums alone: {steps}.", SUMS, MULTI, SINGLE),
        over(
            "merge-any-over-single-step",
            f"If a step may absorb any earlier one, {steps}.",
            PRINTED,
            "merge-any",
            SINGLE,
        ),
        over("over-coverage", f"With + and *, {coverage}.", PRINTED, MULTI, "coverage"),
        over("sums-over-coverage", f"On sums alone, {coverage}.", SUMS, MULTI, "coverage"),
        over(
            "over-equal-tokens",
            "With + and *, steps do more than add tokens.",
            PRINTED,
            MULTI,
            "equal-tokens",
        ),
        by_loss(
            "loss-on-results",
            "Bare results generalise too, if the loss covers nothing else.",
            "results",
            "paper",
        ),
        by_loss(
            "loss-on-operands",
            "It is predicting the operands, not the signs, that costs that generalisation.",
            "signs",
            "operands",
        ),
    ]
    return [judge(finding, PELICAN_SOUP) for finding in findings]


_FORMERLY = {
    "merge-any-over-single-step": (
        "arithmetic-merge-any-seen",
        "arithmetic-merge-any-over-coverage",
    )
}


def _available(series: tuple[str, ...], *arms: str) -> dict[str, list[Record]]:
    """The series that have these arms: those with enough seeds first, then in the given order."""
    found = {
        name: [record for record in records if {*arms} & {*record.settings["arms"]}]
        for name in series
        if (records := having(shipped(name), *arms))
    }
    return dict(sorted(found.items(), key=lambda item: len(seeds(item[1])) < FEWEST_SEEDS))


def _lead(tables: Tables, series: tuple[str, ...], arm: str, rival: str) -> Evidence | None:
    if not (found := _available(series, arm, rival)):
        return None
    best, *others = found
    scores = (
        f"{each}: {score(tables(best), each, 'seen')} seen, "
        f"{score(tables(best), each, 'unseen')} unseen"
        for each in (arm, rival, "always 0")
    )
    notes = (f"{study.SERIES[name].label}: {lead(tables(name), arm, rival)}." for name in others)
    return _evidence(lead(tables(best), arm, rival), found[best], "; ".join(scores), notes)


def _seen(tables: Tables) -> Evidence | None:
    if not (found := _available(PRINTED, MULTI, SINGLE)):
        return None
    best, *others = found
    others += _available(SUMS, MULTI)
    notes = (f"{study.SERIES[n].label}: {score(tables(n), MULTI, 'seen')}." for n in others)
    control = f"single-step: {score(tables(best), SINGLE, 'seen')}, where the paper has 99.3"
    value = score(tables(best), MULTI, "seen")
    return _evidence(value, found[best], control, notes) if value else None


def _objectives(tables: Tables, first: str, second: str) -> Evidence | None:
    if len(found := _available((first, second), SINGLE)) < 2:
        return None
    both = pd.concat(tables(name)[tables(name).arm == SINGLE].assign(arm=name) for name in found)
    names = {name: records[0].settings["objective"] for name, records in found.items()}
    control = "; ".join(f"loss on {names[n]}: {score(both, n, 'unseen')}" for n in (first, second))
    return _evidence(lead(both, first, second), [*found[first], *found[second]], control, ())


def _evidence(
    value: Estimate, records: list[Record], control: str, others: Iterable[str]
) -> Evidence:
    first, notes = records[0], " ".join(others)
    objectives = {record.settings["objective"] for record in records}
    return Evidence(
        value,
        records,
        f"{first.settings['numbers']} numbers modulo {first.settings['modulus']}, "
        f"{first.facts['parameters'] / 1e6:.1f}M parameters",
        control,
        notes and f"In other settings. {notes}",
        scale="paper" if first.settings["profile"] == "paper" else "smaller",
        seeds=min(
            len(seeds([r for r in records if r.settings["objective"] == o])) for o in objectives
        ),
    )
