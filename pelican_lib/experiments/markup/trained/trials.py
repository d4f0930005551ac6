"""The small trained models' outcomes as trials. Each way to write the examples is an arm."""

from collections.abc import Sequence

import pandas as pd

from pelican_lib.experiments.experiment import Comparable, task_of
from pelican_lib.files.storage import digest
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.studies import estimates

LENGTHS = {"scan": "actions in the answer", "addition": "digits of the longer number"}


def longest_trained(record: Record) -> int:
    """The greatest length in a run's training examples."""
    scan = record.settings["task"] == "scan"
    usual = LONGEST_TRAINING_ANSWER if scan else record.settings["training_digits"]
    return record.settings.get("training_length") or usual


def read(record: Record) -> pd.DataFrame:
    """A run's trials. SCAN's training lengths are pooled under the longest."""
    table, task = record["outcomes"], record.settings["task"]
    if task == "scan":
        table["length"] = table["length"].clip(lower=longest_trained(record))
    lettered = table["variant"].map(lambda variant: Variant(variant).markup) & (task in LENGTHS)
    # The words of a problem differ between arms. Its place among those of its length doesn't.
    place = table.groupby(["variant", "length"]).cumcount()
    drawn_by = digest(_task(record), record.settings["seed"])
    return table.assign(
        arm=table["variant"],
        credit=table["correct"],
        problem=estimates.identify(table[["length"]].assign(place=place), drawn_by),
        long=table["length"] > longest_trained(record),
        lettering=lettered.map({True: record.settings["lettering"], False: ""}),
    )


def comparable(record: Record) -> Comparable:
    """One test, along the length of the problem."""
    rows = read(record)
    axis = LENGTHS.get(record.settings["task"], "length")
    return Comparable(rows.assign(test="exact match", x=rows["length"]), _task(record), axis)


def describe(records: Sequence[Record]) -> str:
    """The size of some runs of one variant."""
    return (
        f"{records[0].facts['parameters']:,} parameters, trained on lengths of at most "
        f"{longest_trained(records[0])}; every variant read as many tokens"
    )


def _task(record: Record) -> dict[str, object]:
    """The notation decides the lengths of a test sum's numbers, and the split SCAN's test."""
    decided_by = {"addition": ["notation"], "scan": ["training_length"]}
    return task_of(record, "task", *decided_by.get(record.settings["task"], []))
