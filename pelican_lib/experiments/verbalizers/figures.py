"""Tables and figures of the verbalizer comparison. Accuracies are in per cent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.verbalizers.datasets import TITLES

SCHEMES = list(TABLE_4.index)
PAIRS = (("pronoun", "foo/bar"), ("pronoun", "direct"), ("direct", "foo/bar"))
COLOURS = dict(zip(SCHEMES, (style.BLUE, style.ORANGE, style.GREEN), strict=True))


def summary(record: Record) -> pd.DataFrame:
    """Each arm's accuracy on each data set, with its 95% interval."""
    results = Results.of(record)
    arms = {}
    for arm in (
        results.answers[["scheme", "condition", "shots"]].drop_duplicates().to_dict("records")
    ):
        unusual = [arm["condition"]] if arm["condition"] != "standard" else []
        unusual += [f"{arm['shots']} shots"] if arm["shots"] != record.settings["shots"] else []
        arms[", ".join([arm["scheme"], *unusual])] = {str(k): v for k, v in arm.items()}
    table = _by_dataset(
        results, arms, lambda arm, dataset: results.accuracy(dataset=dataset, **arm)
    )
    majority = {_title(name): str(results.majority(name).percent()) for name in results.datasets}
    table.loc["majority class"] = pd.Series(majority)
    return table


def differences(
    results: Results, pairs: Sequence[tuple[str, str]] = PAIRS, **both: Any
) -> pd.DataFrame:
    """Paired differences between schemes, in points."""
    rows = {f"{a} − {b}": (a, b) for a, b in pairs if {a, b} <= set(results.schemes)}
    return _by_dataset(results, rows, lambda pair, name: results.difference(*pair, name, **both))


def _by_dataset(
    results: Results, rows: Mapping[str, Any], estimate: Callable[[Any, str | None], Estimate]
) -> pd.DataFrame:
    names: list[str | None] = [*results.datasets, None][: None if results.datasets[1:] else 1]
    cells = {
        _title(name): [str(estimate(row, name).percent()) for row in rows.values()]
        for name in names
    }
    return pd.DataFrame(cells, index=list(rows))


def _title(dataset: str | None) -> str:
    return "mean" if dataset is None else TITLES.get(dataset, "your data")
