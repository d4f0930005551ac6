"""The ledger's row for the fine-tuned T5."""

from pelican_lib.experiments.markup_t5 import figures
from pelican_lib.experiments.markup_t5.settings import Settings
from pelican_lib.reporting import intervals
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.rules import Reaches
from pelican_lib.reporting.verdicts import RATIONALES, Claim

MASTERED = 95
PAPER_SUMS = 1_000_000


def claims() -> list[Claim]:
    """Figure 3's baseline."""
    finding = Finding(
        "markup-t5",
        "Figure 3: T5-base, fine-tuned on sums of 2 to 5 digits, fails past 6 digits.",
        "exact match past 6 digits, in per cent",
        0,
        Reaches(0, margin=10, lower=True),
        _evidence,
    )
    return [judge(finding, RATIONALES, "pelican run markup-t5 --profile paper")]


def _evidence() -> Evidence | None:
    if not (records := figures.records()):
        return None
    table = figures.outcomes(*records)
    short, long = (
        intervals.accuracy(rows["correct"], rows["seed"]).percent()
        for rows in (table[table["length"] <= 5], table[table["length"] > 6])
    )
    first = Settings.stored(records[0].settings)
    read = first.examples * first.epochs
    as_in_paper = first.model == Settings(profile="paper").model and read >= PAPER_SUMS
    return Evidence(
        long,
        records,
        f"{first.model}, after {read:,} sums",
        f"up to 5 digits: {short}",
        scale="paper" if as_in_paper else "smaller",
        seeds=table["seed"].nunique(),
        obstacle="" if short.value >= MASTERED else "The model never mastered the training lengths",
    )
