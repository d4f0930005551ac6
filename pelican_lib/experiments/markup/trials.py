"""A prompted model's outcomes as trials. Each way to write the demonstrations is an arm."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pelican_lib.experiments.experiment import Comparable, task_of
from pelican_lib.files.storage import digest
from pelican_lib.records import Record
from pelican_lib.studies import estimates


def read(record: Record) -> pd.DataFrame:
    """A run's trials. A problem's words differ between arms, but its place among them doesn't."""
    table = record["outcomes"]
    arm = table["variant"] + (", " + table["guidance"] if "guidance" in table else "")
    place = table.groupby([table["task"], arm]).cumcount()
    drawn_by = digest(_task(record), record.settings["seed"])
    problem = estimates.identify(table[["task", "length"]].assign(place=place), drawn_by)
    return table.assign(arm=arm, credit=table["correct"], problem=problem)


def comparable(record: Record) -> Comparable:
    """Each task is a test."""
    rows = read(record)
    return Comparable(rows.assign(test=rows["task"], x=np.nan), _task(record))


def describe(records: Sequence[Record]) -> str:
    """The model of some runs of one variant."""
    settings = records[0].settings
    return f"{settings['model']}, with wording={settings['wording']}"


def _task(record: Record) -> dict[str, object]:
    task = task_of(record, "shortest", "longest", "rename")
    if own := record.facts.get("inputs", {}).get("tasks"):
        task["tasks"] = own
    return task
