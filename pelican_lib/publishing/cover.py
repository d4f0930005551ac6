"""The figure of the front page: one result for each paper, drawn from the records."""

from typing import Any

from matplotlib.axes import Axes

from pelican_lib.experiments.calcutec.figures import draw_curve
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.markup.trained import figures as trained
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting import style

_BELOW: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, -0.2)}


def cover() -> bytes:
    """The figure as a PNG file."""
    figure, (left, right) = style.new_figure(1, 2, height=3.8, sharey=True)
    _learning_in_context(left)
    _adding_longer_numbers(right)
    left.set(ylabel="accuracy, %", ylim=(-3, 103))
    return style.png(figure)


def _learning_in_context(axes: Axes) -> None:
    curves = [
        ("study", "r1r2", "pronouns keep their meaning", style.BLUE),
        ("study-unstable", "r1r2", "pronouns change their meaning", style.RED),
        ("study", "overlap", "a rule that counts shared words", style.GREY),
    ]
    for variant, column, label, colour in curves:
        draw_curve(axes, STUDY.trials(variant), column, "plain", label=label, color=colour)
    style.chance_line(axes, 50)
    axes.set(title="Learning a task from its prompt", xlabel="demonstrations")
    axes.legend(**_BELOW)


def _adding_longer_numbers(axes: Axes) -> None:
    trained.draw_sums(axes, [Variant.RATIONALE_ONLY])
    axes.set(title="Adding longer numbers than in training", xlabel="digits")
    axes.legend(**_BELOW)
