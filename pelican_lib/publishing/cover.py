"""The figure of the front page: one result for each paper, drawn from the records."""

import io

from matplotlib.axes import Axes

from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.estimates import accuracy, select
from pelican_lib.experiments.markup_trained import figures as trained
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting import style


def cover() -> bytes:
    """The figure as a PNG file."""
    figure, (left, right) = style.new_figure(1, 2, height=3.1, sharey=True)
    _learning_in_context(left)
    _adding_longer_numbers(right)
    left.set(ylabel="accuracy, %", ylim=(-3, 103))
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, facecolor="white")
    return image.getvalue()


def _learning_in_context(axes: Axes) -> None:
    curves = [
        ("main", "r1r2", "pronouns keep their meaning", style.BLUE),
        ("unstable", "r1r2", "pronouns change their meaning", style.RED),
        ("main", "overlap", "a rule that counts shared words", style.GREY),
    ]
    outcomes = study.tables("main", "unstable")
    for variant, column, label, colour in curves:
        table = outcomes[variant]
        shots = sorted(set(table.loc[table["format"] == "plain", "shots"]))
        points = [accuracy(select(table, "plain", count), column) for count in shots]
        style.band(axes, shots, points, label=label, color=colour)
        axes.set_xticks(shots)
    style.chance_line(axes, 50)
    axes.set(title="Learning a task from its prompt", xlabel="demonstrations")
    axes.legend(loc="lower center", labelspacing=0.15, borderaxespad=0)


def _adding_longer_numbers(axes: Axes) -> None:
    runs = trained.records("addition")
    table = trained.outcomes(*runs).query("lettering in ('', 'jumps')")
    for variant, colour in ((Variant.BOTH, style.BLUE), (Variant.RATIONALE_ONLY, style.RED)):
        lengths, parts = zip(*table[table["variant"] == variant].groupby("length"), strict=True)
        points = [trained.accuracy(part) for part in parts]
        style.band(axes, lengths, points, label=variant.label, color=colour)
    edges = table["length"].min() - 0.3, runs[0].settings["training_digits"] + 0.3
    axes.axvspan(*edges, color=style.GREY, alpha=0.1, linewidth=0, label="training lengths")
    axes.set(title="Adding longer numbers than in training", xlabel="digits")
    axes.legend(loc="center right")
