"""The table and the figure of a test with joined paragraphs."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.records import Record
from pelican_lib.reporting import style

LAYOUTS = {False: "a paragraph each", True: "two to a paragraph"}
MEASURES = {"full_stop": "probability of a full stop, %", "r1r2": "accuracy, %"}


def summary(record: Record) -> pd.DataFrame:
    """Both measures, by the count of demonstrations and how they are written."""
    means = 100 * record["outcomes"].groupby(["joined", "shots"])[[*MEASURES]].mean()
    return means.rename(index=LAYOUTS, level="joined").rename(columns=MEASURES).round(1)


def by_shots(records: Sequence[Record]) -> Figure:
    """Both measures against demonstrations, with a line for each seed."""
    figure, panels = style.new_figure(1, 2, height=2.9, sharex=True)
    rows = member_records.outcomes(records)
    for (joined, name), line in zip(LAYOUTS.items(), ("o-", "s--"), strict=True):
        for seed, run in rows[rows["joined"] == joined].groupby("replicate"):
            means = 100 * run.groupby("shots")[[*MEASURES]].mean()
            options = {"color": style.BLUE if joined else style.RED, "label": "" if seed else name}
            for axes, column in zip(panels, MEASURES, strict=True):
                axes.plot(means[column], line, markersize=3, linewidth=1.2, **options)
    for axes, measure in zip(panels, MEASURES.values(), strict=True):
        axes.set(xlabel="demonstrations", xticks=rows["shots"].unique(), ylabel=measure)
    panels[1].plot(100 * rows.groupby("shots")["overlap"].mean(), "k-.", label="overlap rule")
    panels[1].set_ylim(45, 100)
    style.chance_line(panels[1], 50)
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
