"""Tables and figures of a survey."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pelican_lib.experiments.calcutec.estimates import accuracy, select
from pelican_lib.experiments.calcutec.summaries import FORMATS, PAPER_TABLE_5
from pelican_lib.records import Record
from pelican_lib.reporting import style


def summary(record: Record) -> pd.DataFrame:
    """What needs no model at 4 shots, beside the paper's Table 1."""
    outcomes, table = record["outcomes"], {}
    for i, (format, name) in enumerate(FORMATS.items()):
        for kind in outcomes["kind"].unique():
            rows = select(outcomes, format, 4, kind=kind)
            table[name, kind] = {
                "overlap rule": f"{accuracy(rows, 'overlap')}",
                "the paper's model": f"{PAPER_TABLE_5['branching-3', kind][i]}",
                "Bayesian reader": f"{accuracy(rows, 'bayes')}" if rows["bayes"].count() else "–",
            }
    return pd.DataFrame(table).T


def mean_lengths(lengths: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure, before and after skipping."""
    totals = lengths.assign(total=lengths["value"] * lengths["count"])
    sums = totals.groupby(["measure", "skipping"], sort=False)[["total", "count"]].sum()
    means = (sums["total"] / sums["count"]).unstack(sort=False)
    return means.rename_axis(index=None, columns=None)


def histograms(lengths: pd.DataFrame) -> Figure:
    """The paper's Figure 3."""
    figure, grid = style.new_figure(2, 2, height=2.2)
    for axes, (measure, rows) in zip(
        grid.flat, lengths.groupby("measure", sort=False), strict=True
    ):
        low, high = rows["value"].min(), rows["value"].max()
        width = 1 + (high - low) // 60
        edges = np.arange(low - 0.5, high + width, width)
        for skipping, part in rows.groupby("skipping", sort=False):
            shares = 100 * part["count"] / part["count"].sum()
            axes.hist(part["value"], edges, weights=shares, alpha=0.6, label=f"{skipping} skipping")
        axes.set(xlabel=measure, ylabel="share, %")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
