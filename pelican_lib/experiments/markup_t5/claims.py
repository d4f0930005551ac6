"""The ledger's row for the fine-tuned T5."""

import pandas as pd

from pelican_lib.records import recorded
from pelican_lib.reporting import intervals
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.rules import Reaches
from pelican_lib.reporting.verdicts import RATIONALES, Claim

MASTERED = 95


def claims() -> list[Claim]:
    """Figure 3's baseline."""
    finding = Finding(
        "markup-t5",
        "Figure 3: T5-base, fine-tuned on sums of 2 to 5 digits, fails past 6 digits.",
        "exact match past 6 digits, in per cent",
        0,
        Reaches(0, margin=10, lower=True),
        _evidence,
        note="It needs a GPU.",
    )
    return [judge(finding, RATIONALES, "pelican run markup-t5 --profile paper")]


def _evidence() -> Evidence | None:
    if not (records := list(recorded("markup-t5").values())):
        return None
    table = pd.concat(record["outcomes"].assign(seed=record.settings["seed"]) for record in records)
    short, long = (
        intervals.accuracy(rows["correct"], rows["seed"]).percent()
        for rows in (table[table["length"] <= 5], table[table["length"] > 6])
    )
    return Evidence(
        long,
        records,
        records[0].settings["model"],
        f"up to 5 digits: {short}",
        scale="paper" if records[0].settings["profile"] == "paper" else "smaller",
        seeds=table["seed"].nunique(),
        obstacle="" if short.value >= MASTERED else "The model never mastered the training lengths",
    )
