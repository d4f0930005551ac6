"""Tables and figures of the small trained models."""

from collections.abc import Collection, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pelican_lib.experiments.markup.figures import colour
from pelican_lib.experiments.markup.rescored.figures import rows_of
from pelican_lib.experiments.markup.t5 import figures as t5
from pelican_lib.experiments.markup.trained.study import STUDY
from pelican_lib.experiments.markup.trained.trials import LENGTHS, longest_trained, read
from pelican_lib.markup.scan_grammar import WITHHELD
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies import estimates
from pelican_lib.studies.estimates import accuracy
from pelican_lib.studies.study import pool

KEYS = ["variant", "lettering"]
_LINES = {"jumps": "-", "offset": "--", "fixed": ":"}


def summary(*runs: Record) -> pd.DataFrame:
    """The exact match of each model, in points, by length."""
    table = pool(read, runs)
    table["model"] = [_name(*key) for key in table[KEYS].itertuples(index=False)]
    scores = table.pivot_table("correct", "model", "length", sort=False).sort_index(axis=1)
    return (100 * scores).rename_axis(index=None).round(1)


def by_novelty(*runs: Record) -> pd.DataFrame:
    """SCAN's long commands, by whether the short ones contain each of their phrases."""
    table = pool(read, runs).query("long")
    familiar = ~table["prompt"].str.contains(WITHHELD)
    parts = {"all": table, "known phrases": table[familiar], "a new phrase": table[~familiar]}
    columns = {
        f"{name} (n = {rows['prompt'].nunique():,})": {
            _name(*map(str, key)): f"{accuracy(each):.0f}"
            for key, each in rows.groupby(KEYS, sort=False)
        }
        for name, rows in parts.items()
        if len(rows)
    }
    columns["each seed"] = {
        _name(*map(str, key)): each_seed(rows) for key, rows in table.groupby(KEYS, sort=False)
    }
    return pd.DataFrame(columns)


def by_digits(*runs: Record, digits: Sequence[int] = (5, 6, 8, 14)) -> pd.DataFrame:
    """The exact match of each model on sums of some lengths, and of each seed on the last."""
    rows = {}
    for key, table in pool(read, runs).groupby(KEYS, sort=False):
        scores = {f"{n} digits": f"{accuracy(table[table['length'] == n]):.0f}" for n in digits}
        last = each_seed(table[table["length"] == digits[-1]])
        rows[_name(*map(str, key))] = scores | {f"each seed, at {digits[-1]}": last}
    return pd.DataFrame.from_dict(rows, orient="index")


def long_sums(*runs: Record) -> pd.DataFrame:
    """The exact match of each seed on random sums of each length, and on the hard kinds."""
    columns = {}
    for run in runs:
        table = run["outcomes"].assign(kind=lambda rows: rows["length"].astype(str) + " digits")
        kinds = pd.concat([table, run["hard"]]).groupby("kind", sort=False)["correct"]
        columns[f"seed {run.settings['seed']}"] = 100 * kinds.mean()
    return pd.DataFrame(columns).rename_axis(None)


def draw_by_length(axes: Axes, runs: Sequence[Record], variants: Collection[Variant]) -> None:
    """A line for each model of these variants, with the training lengths shaded."""
    table = pool(read, runs)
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
    _shade_training(axes, table["length"].min(), longest_trained(runs[0]))


def draw_seeds(axes: Axes, runs: Sequence[Record]) -> None:
    """Each variant's mean, and a faint line for each seed: intervals would fill the axes."""
    table = pool(read, runs)
    for variant in Variant:
        rows = table[table["variant"] == variant]
        seeds = 100 * rows.pivot_table("correct", "length", "replicate")
        size = 7 if variant is Variant.RATIONALE_ONLY else 4  # `neither` often lies on top of it
        axes.plot(seeds, color=colour(variant), linewidth=0.7, alpha=0.4)
        axes.plot(seeds.mean(axis=1), "o-", color=colour(variant), ms=size, label=variant.label)
    _shade_training(axes, table["length"].min(), longest_trained(runs[0]))


def _shade_training(axes: Axes, shortest: int, longest: int) -> None:
    left, right = shortest - 0.3, longest + 0.3
    axes.axvspan(left, right, color=style.GREY, alpha=0.1, lw=0, label="training lengths")
    axes.set_xlim(left, None)


def beside_gpt3(published: Record) -> Figure:
    """Every variant on both tasks, with our T5 and the authors' completions from ``published``."""
    figure, (sums, commands) = style.new_figure(1, 2, height=4.2, sharey=True)
    for axes, task, title in ((sums, "addition", "Addition"), (commands, "scan", "SCAN")):
        draw_seeds(axes, STUDY.runs(task))
        shares = 100 * rows_of(published, task, Variant.BOTH.label).groupby("length").correct.mean()
        axes.plot(shares, "k--", linewidth=1, label="GPT-3, prompted with both")
        axes.set(title=title, xlabel=LENGTHS[task])
    t5.draw_by_length(sums)
    sums.set(ylabel="exact match (%)", ylim=(-3, 103))
    figure.legend(*sums.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def draw_sums(axes: Axes, rivals: Collection[Variant]) -> None:
    """The adder and some other variants, each as far as it was tested."""
    draw_by_length(axes, STUDY.runs("adder"), [Variant.BOTH])
    draw_by_length(axes, STUDY.runs("addition"), rivals)
    axes.patches[0].remove()  # both calls shade the training lengths
    axes.set_xscale("log")
    axes.set_xlim(3.7, 110)
    axes.set_xticks(ticks := [5, 10, 14, 30, 60, 100], list(map(str, ticks)))
    axes.minorticks_off()


def each_seed(table: pd.DataFrame) -> str:
    """The exact match of each seed, in points."""
    return ", ".join(f"{share:.1f}" for share in estimates.each_seed(table))


def _name(variant: str, lettering: str) -> str:
    letters = {"fixed": ", no augmentation", "offset": ", offset letters"}.get(lettering, "")
    return Variant(variant).label + letters
