"""The figures of the Calcutec chapters."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelican_lib.experiments.calcutec import summaries
from pelican_lib.experiments.calcutec.ablations import PLAIN_SHOTS
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.trials import select
from pelican_lib.reporting import style
from pelican_lib.studies import intervals
from pelican_lib.studies.estimates import accuracy, each_seed

KIND_LINES = {
    "single": (style.BLUE, "-"),
    "double": (style.ORANGE, "-"),
    "double-unseen": (style.RED, ":"),
    "triple": (style.GREEN, "-"),
}
VERBALIZERS = {"r1r2": "r1, r2", "r3r4": "r3, r4"}

Band = Callable[[pd.DataFrame, str], intervals.Estimate]


def seed_range(rows: pd.DataFrame, column: str) -> intervals.Estimate:
    """The mean between the lowest and the highest seed. This is no confidence interval."""
    seeds = each_seed(rows, column)
    low, high = min(seeds), max(seeds)
    mean = float(np.clip(np.mean(seeds), low, high))  # rounding can put it outside equal seeds
    return intervals.Estimate(mean, low, high, len(rows))


def training(histories: Mapping[str, pd.DataFrame]) -> Figure:
    """Validation loss and accuracy against tokens: a colour for each name, a line for each seed."""
    figure, panels = style.new_figure(1, 3, height=2.9, sharex=True)
    for colour, (name, history) in zip(style.COLOURS, histories.items(), strict=False):
        seeds = history.groupby("replicate") if "replicate" in history else [(0, history)]
        for i, (_, run) in enumerate(seeds):
            series = (run["validation_loss"], 100 * run["plain"], 100 * run["chain"])
            for axes, values in zip(panels, series, strict=True):
                axes.plot(run["tokens"] / 1e6, values, ".-", color=colour, label="" if i else name)
    panels[0].set(title="Validation loss", ylabel="nats a token")
    for axes, title in zip(panels[1:], ("Plain, 16 shots", "Chains, 4 shots"), strict=True):
        axes.set(
            title=title, ylabel="validation accuracy, %", ylim=(min(35, axes.get_ylim()[0]), 100)
        )
        style.chance_line(axes, 50)
    figure.supxlabel("training tokens, millions", size=10)
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def surprise(losses: pd.DataFrame) -> Figure:
    """The loss at a step's last word, against the place of its paragraph in the document."""
    figure, axes = style.new_figure(height=2.8)
    for word, rows in losses.groupby("word"):
        places, parts = zip(*rows.groupby("paragraph"), strict=True)
        estimates = [intervals.mean(part["nats"], part["document"]) for part in parts]
        style.band(axes, places, estimates, label=f"steps that end in {word}s")
    axes.set(xlabel="paragraph of the document", ylabel="surprise, nats", ylim=(0, None))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def by_kind(trials: pd.DataFrame, shapes: Sequence[str]) -> Figure:
    """The paper's Figures 2 and 5, beside the overlap rule."""
    titles = {column: f"Verbalizers {name}" for column, name in VERBALIZERS.items()}
    titles["overlap"] = "Overlap rule"
    figure, grid = style.new_figure(
        len(shapes), len(titles), height=2.3, sharex=True, sharey=True, squeeze=False
    )
    for row, shape in zip(grid, shapes, strict=True):
        for axes, (column, title) in zip(row, titles.items(), strict=True):
            for kind, (colour, dashes) in KIND_LINES.items():
                options = {"color": colour, "linestyle": dashes, "label": kind}
                draw_curve(axes, trials, column, "plain", kind, shape, band=seed_range, **options)
            axes.set_title(f"{title}\n{shape}", size=10)
    return _finish(figure, grid, ncols=5)


def controls(variants: Sequence[str]) -> Figure:
    """Each corpus's models on single tasks."""
    figure, panels = style.new_figure(1, 2, height=1.7 + 0.5 * len(variants), sharey=True)
    for axes, test in zip(panels, [("plain", PLAIN_SHOTS), ("chain", 4)], strict=True):
        _draw_corpora(axes, [select(STUDY.trials(name), *test) for name in variants])
        axes.set_title(summaries.heading(*test).capitalize(), size=10)
        axes.set(xlabel="accuracy, %", xlim=(min(40, axes.get_xlim()[0]), 100))
    panels[0].set_yticks(range(len(variants)), [STUDY.variant(name).label for name in variants])
    panels[0].set_ylim(len(variants) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def _draw_corpora(axes: Axes, cells: Sequence[pd.DataFrame]) -> None:
    """A line for each corpus, with pronouns and with atoms as verbalizers."""
    readings = {
        "r1r2": ("verbalizers r1, r2", -0.15, "o"),
        "atoms": ("atoms as verbalizers", 0.15, "s"),
    }
    for column, (label, shift, marker) in readings.items():
        estimates = [accuracy(rows, column) for rows in cells]
        values, places = [e.value for e in estimates], [i + shift for i in range(len(cells))]
        axes.errorbar(values, places, xerr=style.whiskers(estimates), fmt=marker, label=label)
    seeds = [(x, i - 0.15) for i, rows in enumerate(cells) for x in each_seed(rows)]
    axes.plot(*zip(*seeds, strict=True), "k|", markersize=8, label="each seed")
    rule = accuracy(cells[0], "overlap").value
    axes.axvline(rule, color="black", linestyle="--", linewidth=1, label="overlap rule")
    style.chance_line(axes, 50, vertical=True)


def draw_curve(
    axes: Axes,
    outcomes: pd.DataFrame,
    column: str,
    format: str,
    kind: str = "single",
    shape: str = "branching-3",
    *,
    band: Band = accuracy,
    **options: Any,
) -> None:
    """One column's accuracy against the count of demonstrations."""
    shots = sorted(outcomes.loc[outcomes["format"] == format, "shots"].unique())
    cells = [select(outcomes, format, count, kind=kind, shape=shape) for count in shots]
    if cells[0][column].notna().any():
        estimates = [band(rows, column) for rows in cells]
        if len(shots) == 1:  # a band has no width at one point
            axes.errorbar(shots, estimates[0].value, style.whiskers(estimates), fmt="o", **options)
        else:
            style.band(axes, shots, estimates, **options)
    axes.set_xticks(shots)


def _finish(figure: Figure, grid: Sequence[Sequence[Axes]], ncols: int) -> Figure:
    for row in grid:
        row[0].set(ylabel="accuracy, %", ylim=(min(40, row[0].get_ylim()[0]), 102))
        for axes in row:
            style.chance_line(axes, 50)
    for axes in grid[-1]:
        axes.set_xlabel("demonstrations")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside upper center", ncols=ncols)
    return figure
