"""The ledger's rows that rest on the authors' own completions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from pelican_lib.experiments.markup_rescored.figures import PAPER, PAPER_AT_14_DIGITS, lead, rows_of
from pelican_lib.markup.steps import Kind
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record, find_record
from pelican_lib.reporting.intervals import Estimate, proportion
from pelican_lib.reporting.verdicts import RATIONALES, Claim, Verdict

COMMAND = "pelican run markup-rescored"
BOTH, ABLATIONS = Variant.BOTH.label, (Variant.MARKUP_ONLY.label, Variant.RATIONALE_ONLY.label)
BEST_T5, LEAST_TO_MOST = 14.4, 99.7  # Furrer et al. (2020), and Zhou et al. (2022)
_WITHIN = "The paper's value lies in the 95% interval of the authors' completions, scored again."
_WHERE = {"scan": "Table 1: SCAN's length split", "addition": "Figure 3: sums of 4 to 14 digits"}

Finding = tuple[Estimate, bool, str]  # our value, whether the rule holds, and the control


def claims() -> list[Claim]:
    """A row for each of the paper's own numbers that has a log, and for what it concludes."""
    record = find_record("markup-rescored")

    def row(
        name: str, claim: str, paper: float | str, rule: str, find: Callable[[Record], Finding]
    ) -> Claim:
        blank = Claim(f"markup-{name}", RATIONALES, claim, paper, rule, COMMAND)
        if record is None:
            return replace(blank, note="The authors' files have not been scored.")
        value, agrees, control = find(record)
        return replace(
            blank,
            value=value,
            control=control,
            setting="the authors' GPT-3 completions",
            verdict=Verdict.RESCORED if agrees else Verdict.NOT_REPRODUCED,
            note="" if agrees else "The public log may not be the run that the paper reports.",
        )

    rows = [
        row(
            f"{task}-{method.lower().replace(' ', '-')}",
            f"{_WHERE[task]}, {method}",
            value,
            _WITHIN,
            partial(_score, task, method),
        )
        for (task, method), value in PAPER.items()
        if method != Variant.INVERTED.label
    ]
    return [
        *rows,
        row(
            "addition-14-digits",
            "Figure 3: with rationale and markup, about 60% at 14 digits",
            PAPER_AT_14_DIGITS,
            _WITHIN,
            _at_14_digits,
        ),
        row(
            "scan-needs-both",
            "On SCAN, rationale and markup together beat either alone",
            "72.7 points ahead",
            "On the commands that two logs share, the interval of each lead lies above 0.",
            _scan_needs_both,
        ),
        row(
            "addition-needs-both",
            "Figure 3: on addition, rationale and markup together beat either alone",
            "ahead",
            "Its interval lies above both of theirs. The logs share no sum, so this is unpaired.",
            _addition_needs_both,
        ),
        row(
            "loops",
            "Figure 4: without markup, a right explanation can end in an output that loops",
            "an example",
            "The share of such completions has an interval above that with markup.",
            _loops,
        ),
        row(
            "few-slips",
            "With both aids, most failures come of one or two wrong tokens",
            "most",
            "Of the wrong answers, the share with at most two wrong steps besides the output has "
            "an interval above 50. Steps stand in for tokens.",
            _few_slips,
        ),
        row(
            "other-systems",
            "Table 1: on SCAN the prompt beats plain fine-tuned T5s, but not the best methods",
            f"95.2, between {BEST_T5} and {LEAST_TO_MOST}",
            "The interval with both aids lies between the figures that the paper quotes for the "
            "best plain T5 and for least-to-most prompting. We have not rerun those.",
            _among_other_systems,
        ),
    ]


def _share(flags: pd.Series) -> Estimate:
    return proportion(flags).percent()


def _score(task: str, method: str, record: Record) -> Finding:
    table = rows_of(record, task, method)
    score, empty = _share(table["correct"]), (table["status"] == "empty").sum()
    control = f"{empty} completions are empty" if empty else ""
    return score, score.low <= PAPER[task, method] <= score.high, control


def _at_14_digits(record: Record) -> Finding:
    tables = (rows_of(record, "addition", method) for method in (BOTH, *ABLATIONS))
    both, *alone = (_share(table[table["length"] == 14]["correct"]) for table in tables)
    return both, both.low <= PAPER_AT_14_DIGITS <= both.high, _listed(alone)


def _scan_needs_both(record: Record) -> Finding:
    leads = [lead(record, "scan", method) for method in ABLATIONS]
    least = min(leads, key=lambda estimate: estimate.value)
    return least, all(each.low > 0 for each in leads), f"lead over {_listed(leads)}"


def _addition_needs_both(record: Record) -> Finding:
    both, *alone = (_share(rows_of(record, "addition", m)["correct"]) for m in (BOTH, *ABLATIONS))
    return both, all(both.low > each.high for each in alone), _listed(alone)


def _loops(record: Record) -> Finding:
    marked, bare = (
        _share(rows_of(record, "scan", method)["kind"] == Kind.LOOP)
        for method in (BOTH, Variant.RATIONALE_ONLY.label)
    )
    return bare, bare.low > marked.high, f"with markup: {marked}"


def _few_slips(record: Record) -> Finding:
    table = record["outcomes"]
    share = _share(table[(table["method"] == BOTH) & ~table["correct"]]["wrong_steps"] <= 3)
    return share, share.low > 50, ""


def _among_other_systems(record: Record) -> Finding:
    score = _share(rows_of(record, "scan", BOTH)["correct"])
    quoted = f"T5-base: {BEST_T5}; least-to-most: {LEAST_TO_MOST}; five specialised systems: 100"
    return score, score.low > BEST_T5 and score.high < LEAST_TO_MOST, f"as quoted, {quoted}"


def _listed(estimates: list[Estimate]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in zip(ABLATIONS, estimates, strict=True))
