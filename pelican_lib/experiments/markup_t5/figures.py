"""The table and the curve of the fine-tuned baseline."""

import pandas as pd
from matplotlib.axes import Axes

from pelican_lib.records import Record, recorded
from pelican_lib.reporting import intervals, style


def records() -> list[Record]:
    """The recorded runs."""
    return list(recorded("markup-t5").values())


def outcomes(*runs: Record) -> pd.DataFrame:
    """The runs' outcomes in one table."""
    return pd.concat(run["outcomes"].assign(seed=run.settings["seed"]) for run in runs)


def draw_by_length(axes: Axes) -> None:
    """The baseline's line of Figure 3, if it has been run."""
    if runs := records():
        table = outcomes(*runs)
        scores = [
            intervals.accuracy(rows["correct"], rows["seed"]).percent()
            for _, rows in table.groupby("length")
        ]
        name = runs[0].settings["model"].rpartition("/")[2].capitalize()
        options = {"label": f"{name}, fine-tuned with neither", "marker": "x", "linewidth": 1}
        style.band(axes, sorted(set(table["length"])), scores, color="black", **options)


def summary(record: Record) -> pd.DataFrame:
    """The exact match in points, by the digits of the longer number."""
    rows = {
        length: {"n": len(correct), "exact match": str(intervals.proportion(correct).percent())}
        for length, correct in record["outcomes"].groupby("length")["correct"]
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("digits")
