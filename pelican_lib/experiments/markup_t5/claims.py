"""The ledger's row for the fine-tuned T5."""

from dataclasses import replace

from pelican_lib.records import find_record
from pelican_lib.reporting import intervals
from pelican_lib.reporting.verdicts import RATIONALES, Claim, holds


def claims() -> list[Claim]:
    """Figure 3's baseline."""
    claim = Claim(
        id="markup-t5",
        paper=RATIONALES,
        claim="T5-base, fine-tuned on sums of 2 to 5 digits, masters those and fails past 6 digits",
        paper_value="100 up to 5 digits; fails past 6",
        rule="At least 95 up to 5 digits, and the interval past 6 digits lies below 10.",
        command="pelican run markup-t5 --profile paper",
        note="It needs a GPU. The code has been run for a few steps with T5-small.",
    )
    if not (record := find_record("markup-t5")):
        return [claim]
    table = record["outcomes"]
    short = intervals.proportion(table[table["length"] <= 5]["correct"]).percent()
    long = intervals.proportion(table[table["length"] > 6]["correct"]).percent()
    paper_scale = record.settings["profile"] == "paper"
    return [
        replace(
            claim,
            value=long,
            control=f"up to 5 digits: {short}",
            setting=f"{record.settings['model']}; one seed",
            command=record.command,
            verdict=holds(short.value >= 95 and long.high < 10, paper_scale=paper_scale),
            note="",
        )
    ]
