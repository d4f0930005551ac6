"""The ledger's rows that rest on the authors' own completions."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from pelican_lib.experiments.markup_rescored.figures import PAPER, PAPER_AT_14_DIGITS, lead, rows_of
from pelican_lib.markup.steps import Kind
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record, find_record
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.intervals import Estimate, proportion, unpaired
from pelican_lib.reporting.rules import Beats, Reaches, Rule
from pelican_lib.reporting.verdicts import RATIONALES, Claim

COMMAND = "pelican run markup-rescored"
BOTH, ABLATIONS = Variant.BOTH.label, (Variant.MARKUP_ONLY.label, Variant.RATIONALE_ONLY.label)
FINE_TUNED = tuple(method for _, method in PAPER if method.startswith("fine-tuned"))
BEST_T5, LEAST_TO_MOST = 14.4, 99.7  # Furrer et al. (2020), and Zhou et al. (2022)
EXACT, LEAD = "exact match in per cent", "lead over the better of the two, in points"

Measured = tuple[Estimate, str]  # the value that the rule judges, and the control


def claims() -> list[Claim]:
    """A row for each finding that has a log."""
    record = find_record("markup-rescored")

    def row(
        name: str,
        claim: str,
        measure: str,
        paper: float | str,
        rule: Rule,
        find: Callable[[Record], Measured],
        formerly: tuple[str, ...] = (),
        note: str = "",
    ) -> Claim:
        def evidence() -> Evidence | None:
            if record is None:
                return None
            value, control = find(record)
            setting = "the authors' GPT-3 completions"
            return Evidence(value, [record], setting, control, scale="rescored")

        ids = tuple(f"markup-{old.lower().replace(' ', '-')}" for old in formerly)
        finding = Finding(
            f"markup-{name}", claim, measure, paper, rule, evidence, "paper", note, ids
        )
        return judge(finding, RATIONALES, COMMAND)

    scan, sums, tuned = PAPER["scan", BOTH], PAPER["addition", BOTH], PAPER["scan", FINE_TUNED[0]]
    ahead = round(scan - PAPER["scan", ABLATIONS[0]], 1)
    return [
        row(
            "scan-rationale-and-markup",
            "Table 1: with rationale and markup, GPT-3 follows long SCAN commands.",
            EXACT,
            scan,
            Reaches(scan),
            lambda r: (_score(r, "scan", BOTH), _listed(r, "scan", ABLATIONS)),
        ),
        row(
            "scan-needs-both",
            "Table 1: on SCAN, rationale and markup together beat either alone.",
            LEAD,
            ahead,
            Beats(ahead),
            _scan_needs_both,
            tuple(f"scan-{method}" for method in ABLATIONS),
            "The log of markup alone scores less than the paper reports, and may be another run.",
        ),
        row(
            "scan-fine-tuned",
            "Table 1: fine-tuning GPT-3 on short commands doesn't carry over to long ones.",
            f"{EXACT}, of the best of three sizes",
            tuned,
            Reaches(tuned, lower=True),
            _fine_tuned,
            tuple(f"scan-{method}" for method in FINE_TUNED),
        ),
        row(
            "other-systems",
            "Table 1: on SCAN the prompt beats plain fine-tuned T5s.",
            "lead over the best T5 that the paper quotes, in points",
            round(scan - BEST_T5, 1),
            Beats(scan - BEST_T5),
            _over_t5,
        ),
        row(
            "addition-rationale-and-markup",
            "Figure 3: with rationale and markup, GPT-3 adds most numbers of 4 to 14 digits.",
            EXACT,
            sums,
            Reaches(sums),
            _sums,
            ("addition-14-digits",),
        ),
        row(
            "addition-needs-both",
            "Figure 3: on addition, rationale and markup together beat either alone.",
            LEAD,
            "ahead",
            Beats(),
            _addition_needs_both,
            note="The logs share no sum, so this is unpaired.",
        ),
        row(
            "loops",
            "Figure 4: without markup, a right explanation can end in an output that loops.",
            "more such completions than with markup, in points",
            "an example",
            Beats(),
            _loops,
        ),
        row(
            "few-slips",
            "With both aids, most failures come of one or two wrong tokens.",
            "percentage of wrong answers with at most two wrong steps besides the output",
            "most",
            Reaches(50, margin=0),
            partial(_few_slips, most=3),
            note="Steps stand in for tokens.",
        ),
    ]


def _share(flags: pd.Series) -> Estimate:
    return proportion(flags).percent()


def _score(record: Record, task: str, method: str) -> Estimate:
    return _share(rows_of(record, task, method)["correct"])


def _listed(record: Record, task: str, methods: tuple[str, ...]) -> str:
    return "; ".join(
        f"{method}: {_score(record, task, method)}"
        + (f", where the paper has {PAPER[task, method]}" if (task, method) in PAPER else "")
        for method in methods
    )


def _scan_needs_both(record: Record) -> Measured:
    leads = (lead(record, "scan", method) for method in ABLATIONS)
    return min(leads, key=lambda each: each.value), _listed(record, "scan", ABLATIONS)


def _fine_tuned(record: Record) -> Measured:
    scores = (_score(record, "scan", method) for method in FINE_TUNED)
    return max(scores, key=lambda each: each.value), _listed(record, "scan", FINE_TUNED)


def _over_t5(record: Record) -> Measured:
    quoted = f"T5-base: {BEST_T5}; least-to-most: {LEAST_TO_MOST}; five specialised systems: 100"
    t5 = Estimate(BEST_T5, BEST_T5, BEST_T5, 0)
    return unpaired(_score(record, "scan", BOTH), t5), f"as quoted, and not rerun: {quoted}"


def _sums(record: Record) -> Measured:
    table = rows_of(record, "addition", BOTH)
    longest = _share(table[table["length"] == 14]["correct"])
    control = f"at 14 digits: {longest}, where the paper has about {PAPER_AT_14_DIGITS:g}"
    return _share(table["correct"]), control


def _addition_needs_both(record: Record) -> Measured:
    both, *alone = (_score(record, "addition", method) for method in (BOTH, *ABLATIONS))
    rival = max(alone, key=lambda each: each.value)
    return unpaired(both, rival), _listed(record, "addition", ABLATIONS)


def _loops(record: Record) -> Measured:
    marked, bare = (
        _share(rows_of(record, "scan", method)["kind"] == Kind.LOOP)
        for method in (BOTH, Variant.RATIONALE_ONLY.label)
    )
    return unpaired(bare, marked), f"without markup: {bare}; with it: {marked}"


def _few_slips(record: Record, most: int) -> Measured:
    table = record["outcomes"]
    return _share(table[(table["method"] == BOTH) & ~table["correct"]]["wrong_steps"] <= most), ""
