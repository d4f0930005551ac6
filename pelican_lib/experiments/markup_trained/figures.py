"""Tables and figures of the small trained models."""

from collections.abc import Collection, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelican_lib.experiments.markup.figures import colour
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER, length_split, parse_command
from pelican_lib.markup.terse import Lettering
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record, recorded
from pelican_lib.reporting import intervals, style

KEYS = ["variant", "lettering"]
LENGTHS = {"scan": "actions in the answer", "addition": "digits of the longer number"}
_LINES = {"jumps": "-", "offset": "--", "fixed": ":"}


def records(task: str, lettering: Lettering | None = None) -> list[Record]:
    """The recorded runs of a task, with any lettering or with one."""
    runs = [run for run in recorded("markup-trained").values() if run.settings["task"] == task]
    return [run for run in runs if lettering in (None, run.settings["lettering"])]


def longest_trained(run: Record) -> int:
    """The greatest length in a run's training examples."""
    scan = run.settings["task"] == "scan"
    longest = run.settings.get("training_length") or run.settings["training_digits"]
    return LONGEST_TRAINING_ANSWER if scan else longest


def outcomes(*runs: Record) -> pd.DataFrame:
    """The runs' outcomes in one table. SCAN's training lengths are pooled under the longest."""
    tables = []
    for run in runs:
        table = run["outcomes"].assign(seed=run.settings["seed"])
        lettered = table["variant"].map(lambda variant: Variant(variant).markup)
        if run.settings["task"] == "scan":
            table["length"] = table["length"].clip(lower=LONGEST_TRAINING_ANSWER)
        lettered &= run.settings["task"] == "addition"
        tables.append(
            table.assign(lettering=lettered.map({True: run.settings["lettering"], False: ""}))
        )
    return pd.concat(tables, ignore_index=True)


def accuracy(table: pd.DataFrame) -> intervals.Estimate:
    """The exact match in points. With several seeds, its interval covers them too."""
    return intervals.accuracy(table["correct"], table["seed"]).percent()


def summary(*runs: Record) -> pd.DataFrame:
    """The exact match of each model, in points, by length."""
    table = outcomes(*runs)
    table["model"] = [_name(*key) for key in table[KEYS].itertuples(index=False)]
    scores = table.pivot_table("correct", "model", "length", sort=False).sort_index(axis=1)
    return (100 * scores).rename_axis(index=None).round(1)


def by_novelty(*runs: Record) -> pd.DataFrame:
    """SCAN's long commands, by whether the short ones contain each of their phrases."""
    table = outcomes(*runs).query("length > @LONGEST_TRAINING_ANSWER")
    known = {phrase for command in length_split()[0] for phrase in command.phrases}
    familiar = table["prompt"].map(lambda p: known >= set(parse_command(p.strip("^= ")).phrases))
    parts = {"all": table, "known phrases": table[familiar], "a new phrase": table[~familiar]}
    return pd.DataFrame(
        {
            f"{name} (n = {rows['variant'].value_counts().max():,})": {
                Variant(str(variant)).label: f"{accuracy(each):.0f}"
                for variant, each in rows.groupby("variant", sort=False)
            }
            for name, rows in parts.items()
            if len(rows)
        }
    )


def draw_by_length(axes: Axes, runs: Sequence[Record], variants: Collection[Variant]) -> None:
    """A line for each model of these variants, with the training lengths shaded."""
    table = outcomes(*runs)
    for (variant, lettering), rows in table.groupby(KEYS, sort=False):
        if variant in variants:
            lengths = sorted(set(rows["length"]))
            style.band(
                axes,
                lengths,
                [accuracy(rows[rows["length"] == length]) for length in lengths],
                label=_name(str(variant), str(lettering)),
                color=colour(str(variant)),
                linestyle=_LINES.get(str(lettering), "-"),
            )
    left, right = table["length"].min() - 0.3, longest_trained(runs[0]) + 0.3
    axes.axvspan(left, right, color=style.GREY, alpha=0.1, lw=0, label="training lengths")
    axes.set_xlim(left, None)


def accuracy_by_length(*runs: Record) -> Figure:
    """Figure 3 of the paper for our models."""
    figure, axes = style.new_figure(height=3.6)
    draw_by_length(axes, runs, list(Variant))
    axes.set(xlabel=LENGTHS.get(runs[0].settings["task"], "length"))
    axes.set(ylabel="exact match (%)", ylim=(-2, 102))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _name(variant: str, lettering: str) -> str:
    letters = {"fixed": ", fixed letters", "offset": ", offset letters"}.get(lettering, "")
    return Variant(variant).label + letters
