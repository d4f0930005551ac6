"""The book's one figure style."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pelican_lib.studies.intervals import Estimate

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#666666"

_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4,
}


def new_figure(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, **options: Any
) -> tuple[Figure, Any]:
    """A figure as wide as the page, and its axes. ``height`` is one row's, in inches."""
    mpl.rcParams.update(_STYLE)  # type: ignore[arg-type]
    figure = Figure(figsize=(7.6, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def png(figure: Figure) -> bytes:
    """The figure as a PNG file, on white so that it can be read on a dark page."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, facecolor="white")
    return image.getvalue()


def band(axes: Axes, x: Sequence[float], estimates: Sequence[Estimate], **options: Any) -> None:
    """A line through estimates, with their intervals shaded."""
    (line,) = axes.plot(x, [e.value for e in estimates], **{"marker": "o", **options})
    low, high = [e.low for e in estimates], [e.high for e in estimates]
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)


def whiskers(estimates: Sequence[Estimate]) -> list[list[float]]:
    """The intervals in the form that Matplotlib's ``xerr`` and ``yerr`` take."""
    return [
        [max(e.value - e.low, 0) for e in estimates],
        [max(e.high - e.value, 0) for e in estimates],
    ]


def chance_line(axes: Axes, level: float, label: str = "chance", *, vertical: bool = False) -> None:
    """The dotted line that every accuracy figure carries."""
    draw = axes.axvline if vertical else axes.axhline
    draw(level, color=GREY, linestyle=":", linewidth=1, label=label)
