"""Any experiment's outcomes in one form, so that its runs can be compared.

A row has the ``test`` that it belongs to, a place ``x`` on that test's axis, the ``arm`` of the run
that took it, and its ``credit``. Rows of one ``unit`` are not independent, and ``item`` is the same
wherever two runs met the same problem.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pelican_lib.calcutec.world import DECIDED_BY
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.arithmetic.estimates import answers
from pelican_lib.experiments.calcutec.study import world_seed
from pelican_lib.experiments.calcutec.summaries import FORMATS
from pelican_lib.experiments.markup_trained import figures as trained
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.records import Record
from pelican_lib.storage import digest
from pelican_lib.testbed import pooling


class Trials(NamedTuple):
    """``task`` has the settings that decide what is asked, and ``axis`` says what ``x`` is.

    ``world`` names the draw of the task's rules, where they are drawn at random.
    """

    rows: pd.DataFrame
    task: dict[str, Any]
    axis: str = ""
    chance: float | None = None
    world: str = ""


def trials(record: Record) -> Trials:
    """A run's rows."""
    if record.experiment not in READERS:
        raise PelicanError(
            f"A run of {record.experiment!r} has no accuracies to compare. "
            f"These have: {', '.join(READERS)}."
        )
    return READERS[record.experiment](record)


def _calcutec(record: Record) -> Trials:
    table, values = record["outcomes"], pooling.settings_of(record)
    world = digest([world_seed(record), *map(values.get, DECIDED_BY)])
    test = table["format"].map(FORMATS) + ", " + table["kind"] + ", " + table["shape"]
    rows = _rows(test, table["shots"], "", table["r1r2"], world + " " + table["task"].astype(str))
    return Trials(rows, {}, "shots", 50, world)


def _arithmetic(record: Record) -> Trials:
    table = answers([record]).query("arm != 'always 0'")
    unit = table["expression"] + " = " + table["answer"].astype(str)
    task = _task(record, "modulus", "numbers", "operators", "low_range", "high_range")
    return Trials(_rows(table["test"], np.nan, table["arm"], table["correct"], unit), task)


def _trained(record: Record) -> Trials:
    table, name = trained.outcomes(record), record.settings["task"]
    # The notation decides the lengths of a test sum's numbers, and the split SCAN's test.
    decided_by = {"addition": ["notation"], "scan": ["training_length"]}.get(name, [])
    task = _task(record, "task", *decided_by)
    # The words of a problem differ between variants. Its place among those of its length doesn't.
    place = table.groupby(["variant", "length"]).cumcount().astype(str)
    unit = f"{digest(task)} {record.settings['seed']} " + place
    rows = _rows("exact match", table["length"], table["variant"], table["correct"], unit)
    return Trials(rows, task, trained.LENGTHS.get(name, "length"))


def _prompted(record: Record) -> Trials:
    table, task = record["outcomes"], _task(record, "shortest", "longest", "rename")
    if own := record.facts.get("inputs", {}).get("tasks"):
        task["tasks"] = own
    arm = table["variant"] + (", " + table["guidance"] if "guidance" in table else "")
    place = table.groupby([table["task"], arm]).cumcount().astype(str)
    unit = f"{digest(task)} {record.settings['seed']} " + place + " " + table["length"].astype(str)
    return Trials(_rows(table["task"], np.nan, arm, table["correct"], unit), task)


def _t5(record: Record) -> Trials:
    table = record["outcomes"]
    rows = _rows("exact match", table["length"], "", table["correct"], table["instruction"])
    return Trials(rows, {}, trained.LENGTHS["addition"])


def _verbalizers(record: Record) -> Trials:
    results = Results.of(record)
    table = pd.concat(map(results.select, results.schemes))
    data = table["dataset"].map(lambda name: digest(record.facts["datasets"][name]["checksums"]))
    unit = data + f" {record.settings['seed']} " + table["draw"].astype(str)
    right = table["predicted"] == table["label"]
    rows = _rows(table["dataset"], np.nan, table["scheme"], right, unit)
    task = _task(record, "test")
    return Trials(rows.assign(item=table["line"]), task, chance=100 * results.chance)


def _task(record: Record, *names: str) -> dict[str, Any]:
    """These settings. A file or a researcher's code counts by its content."""
    values = pooling.settings_of(record) | record.facts.get("inputs", {})
    return {name: values.get(name) for name in names}


def _rows(test: object, x: object, arm: object, credit: pd.Series, unit: pd.Series) -> pd.DataFrame:
    rows = pd.DataFrame({"test": test, "x": x, "arm": arm, "credit": 1.0 * credit, "unit": unit})
    return rows.assign(item=rows.groupby(["test", "x", "arm", "unit"], dropna=False).cumcount())


READERS: dict[str, Callable[[Record], Trials]] = {
    "calcutec": _calcutec,
    "arithmetic": _arithmetic,
    "markup-trained": _trained,
    "markup": _prompted,
    "markup-guided": _prompted,
    "markup-t5": _t5,
    "verbalizers": _verbalizers,
}
