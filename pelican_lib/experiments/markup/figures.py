"""Table 1 and Figure 3 for a prompted model, and the measures of its steps."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pelican_lib.markup.steps import Kind
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies import intervals

UNAVAILABLE = "unavailable"


def colour(variant: str) -> str:
    """A variant's colour in every figure."""
    return style.COLOURS[list(Variant).index(Variant(variant))]


def summary(record: Record) -> pd.DataFrame:
    """Table 1, in points, with what says more than an exact match near zero."""
    probes, rows = record["probes"], {}
    for (task, variant), table in record["outcomes"].groupby(["task", "variant"], sort=False):
        asked = probes[(probes["task"] == task) & (probes["variant"] == variant)]["correct"]
        explains = Variant(str(variant)).explains_first
        next_step = f"{100 * asked.mean():.0f}" if len(asked) else UNAVAILABLE
        rows[task, Variant(str(variant)).label] = {
            "n": len(table),
            "exact match": f"{intervals.proportion(table['correct']).percent():.0f}",
            "tolerant": f"{100 * table['tolerant'].mean():.0f}",
            "empty": (table["status"] == "empty").sum(),
            "cut off": (table["status"] == "truncated").sum(),
            "right steps": f"{100 * table['right_steps'].mean():.0f}" if explains else "–",
            "next step": next_step if explains else "–",
            "right start": f"{100 * table['right_start'].mean():.0f}",
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def reasoning_warning(record: Record) -> str:
    """What to tell the reader if the model reasoned out of sight, or else nothing."""
    table = record["outcomes"]
    if not (hidden := int(table["reasoning_tokens"].sum())):
        return ""
    return (
        f"The model thought before it answered, for about {hidden:,} hidden reasoning tokens. It "
        "has a rationale whether or not "
        "the prompt shows one, so the variants without a rationale are no control for it."
    )


def fault_kinds(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Wrong answers, counted by the kind of their first wrong step: a column for each ``by``."""
    wrong = table[~table["correct"]]
    counts = pd.crosstab(wrong["kind"], wrong[by])
    counts = counts.reindex([str(k) for k in Kind if k in counts.index], columns=wrong[by].unique())
    counts.index = pd.Index([Kind(kind).label for kind in counts.index])
    counts.loc["all wrong answers"] = counts.sum()
    return counts.rename_axis(columns=None)


def draw_by_length(axes: Axes, table: pd.DataFrame, measure: str = "correct") -> None:
    """A line for each variant: a share in points with its interval, or a mean."""
    for variant, rows in table.dropna(subset=measure).groupby("variant", sort=False):
        groups = dict(list(rows.groupby("length")[measure]))
        options = {"label": Variant(str(variant)).label, "color": colour(str(variant))}
        if rows[measure].dtype == bool:
            shares = [intervals.proportion(values).percent() for values in groups.values()]
            style.band(axes, sorted(set(rows["length"])), shares, **options)
        else:
            scale = 1 if measure == "first_wrong_step" else 100
            means = [scale * values.mean() for values in groups.values()]
            axes.plot(sorted(set(rows["length"])), means, marker="o", **options)  # type: ignore[arg-type]
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_ylim(*((0, None) if measure == "first_wrong_step" else (-3, 103)))


def accuracy_by_length(record: Record) -> Figure:
    """Figure 3: the exact match against the length of the answer, a panel for each task."""
    names, table = record.facts["length_names"], record["outcomes"]
    figure, grid = style.new_figure(1, len(names), squeeze=False)
    for axes, (task, length_name) in zip(grid[0], names.items(), strict=True):
        draw_by_length(axes, table[table["task"] == task])
        axes.set(title=task, xlabel=length_name, ylabel="exact match (%)")
    figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def steps_by_length(record: Record) -> Figure:
    """The three measures of the steps against the length of the answer, a row for each task."""
    names, outcomes = record.facts["length_names"], record["outcomes"]
    outcomes = outcomes[outcomes["variant"].map(lambda name: Variant(name).explains_first)]
    panels = [
        ("right steps (%)", outcomes, "right_steps"),
        ("first wrong step", outcomes, "first_wrong_step"),
        ("right next step (%)", record["probes"], "correct"),
    ]
    figure, grid = style.new_figure(len(names), 3, height=2.8, squeeze=False)
    for row, (task, length_name) in zip(grid, names.items(), strict=True):
        for axes, (label, table, measure) in zip(row, panels, strict=True):
            draw_by_length(axes, table[table["task"] == task], measure)
            axes.set(xlabel=length_name, ylabel=label)
        if not row[2].lines:
            row[2].text(0.5, 0.5, UNAVAILABLE, ha="center", transform=row[2].transAxes)
        row[0].set_title(task)
    if outcomes.size:
        figure.legend(*grid[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
