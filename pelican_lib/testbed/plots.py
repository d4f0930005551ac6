"""The figure of a comparison."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic
from pelican_lib.reporting import style
from pelican_lib.settings import suggestion

MOST_PANELS = 6
KINDS = ("png", "svg", "pdf", "jpg", "jpeg")
_MARKERS = "os^Dv"


def draw(table: pd.DataFrame, tests: Sequence[str], axis: str, chance: float | None) -> Figure:
    """The tests that most variants took come first."""
    counts = table.groupby("test", sort=False)["variant"].nunique()
    for test in (tests := [tests] if isinstance(tests, str) else tests):
        if test not in counts:
            raise PelicanError(f"There is no test {test!r}. {suggestion(test, counts.index)}")
    shown = tests or [*counts[counts == counts.max()].index[:MOST_PANELS]]
    columns, variants = min(len(shown), 2), [*table["variant"].unique()]
    rows = -(-len(shown) // columns)
    figure, panels = style.new_figure(rows, columns, sharey=True, squeeze=False)
    for axes, test in zip(panels.flat, shown, strict=False):
        _panel(axes, table[table["test"] == test], variants)
        if chance is not None:
            style.chance_line(axes, chance)
        axes.set(title=_literal(test), xlabel=axis)
    for axes in panels[:, 0]:
        axes.set_ylabel("accuracy, %")
    for axes in panels.flat[len(shown) :]:
        axes.remove()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def check_kind(path: Path) -> str:
    """The kind of picture that a file's name asks for."""
    if (kind := path.suffix.lower()[1:]) not in KINDS:
        raise PelicanError(f"Can't tell how to draw {path}: end its name in .png, .svg or .pdf.")
    return kind


def save(figure: Figure, path: Path) -> None:
    """Write a figure whole."""
    kind = check_kind(path)
    with atomic(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=150, facecolor="white")


def _panel(axes: Axes, table: pd.DataFrame, variants: list[str]) -> None:
    places = sorted(table["x"].dropna().unique())
    for number, name in enumerate(variants):
        rows = table[table["variant"] == name].sort_values("x")
        colour, marker = style.COLOURS[number % 6], _MARKERS[number % 5]
        x = rows["x"].to_numpy(float) if places else np.full(len(rows), float(number))
        value, low, high = rows[["accuracy", "low", "high"]].to_numpy(float).T
        label = textwrap.fill(_literal(name), 34)
        axes.plot(x, value, color=colour, marker=marker, label=label.lstrip("_"))
        if len(rows) > 1:
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.vlines(x, low, high, color=colour)
    if len(places) <= 12:
        axes.set_xticks(places)
    axes.margins(x=0.05 if len(places) > 1 else 0.3)


def _literal(text: str) -> str:
    """Matplotlib would set anything between dollars as a formula."""
    return text.replace("$", r"\$")
