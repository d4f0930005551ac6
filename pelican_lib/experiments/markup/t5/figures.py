"""The table and the curve of the fine-tuned baseline."""

import pandas as pd
from matplotlib.axes import Axes

from pelican_lib.experiments.markup.t5.study import STUDY
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies import estimates, intervals


def draw_by_length(axes: Axes) -> None:
    """The baseline's line of Figure 3."""
    trials = STUDY.trials("one-pass")
    scores = [estimates.accuracy(rows) for _, rows in trials.groupby("length")]
    options = {"label": "T5-base, fine-tuned with neither", "marker": "x", "linewidth": 1}
    style.band(axes, sorted(set(trials["length"])), scores, color="black", **options)


def summary(record: Record) -> pd.DataFrame:
    """The exact match in points, by the digits of the longer number."""
    rows = {
        length: {"n": len(correct), "exact match": str(intervals.proportion(correct).percent())}
        for length, correct in record["outcomes"].groupby("length")["correct"]
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("digits")
