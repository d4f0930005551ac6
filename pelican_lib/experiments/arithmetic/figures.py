"""Tables and figures of the arithmetic experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.arithmetic.equations import OPERATORS
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS
from pelican_lib.experiments.arithmetic.study import STUDY
from pelican_lib.experiments.arithmetic.trials import ALWAYS_0, read, select
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies.estimates import accuracy, each_seed, lead, replicates

TESTS = ("seen", "unseen")
PAPER_TABLE = pd.DataFrame(
    {"seen": [97.5, 99.3], "unseen": [75.3, 49.7]}, index=["multi-step", "single-step"]
)


def summary(record: Record) -> pd.DataFrame:
    """One run's accuracies, with the baseline, and with the seen problems that training lacks."""
    trials = read(record)
    columns = {
        "unseen": (trials, "unseen"),
        "seen": (trials, "seen"),
        "seen, less repeats of training": (trials[~trials["in_training"]], "seen"),
    }
    arms = [arm for arm in ALL_ARMS if arm in record.arms]
    table = {
        name: {arm: _cell(select(rows, arm, test)) for arm in arms}
        | {ALWAYS_0: _cell(select(rows, arms[0], test), ALWAYS_0)}
        for name, (rows, test) in columns.items()
    }
    return pd.DataFrame(table)


def readings_table(readings: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """Table 3: the paper's, and ours for each variant and arm with steps. The lead comes first."""
    multi, single = PAPER_TABLE.loc["multi-step"], PAPER_TABLE.loc["single-step"]
    lines = {
        "the paper": [multi.unseen - single.unseen, multi.unseen, single.unseen, *PAPER_TABLE.seen]
    }
    lines["the paper"] = [f"{each:.1f}" for each in lines["the paper"]]
    for name, (variant, arm) in readings.items():
        trials = STUDY.trials(variant)
        gap = lead(select(trials, arm), select(trials, "single-step"))
        sides = [
            select(trials, each, test) for test in TESTS[::-1] for each in (arm, "single-step")
        ]
        lines[name] = [f"{gap}", *(f"{accuracy(rows).value:.1f}" for rows in sides)]
    columns = ["unseen: lead of steps", "unseen: with steps", "unseen: without"]
    columns += ["seen: with steps", "seen: without"]
    return pd.DataFrame.from_dict(lines, orient="index", columns=columns)


def objective_table(losses: Mapping[str, str]) -> pd.DataFrame:
    """The unseen accuracy of each kind of data, under each variant's loss."""
    lines = {}
    for name, variant in losses.items():
        trials = STUDY.trials(variant)
        arms = {arm: select(trials, arm) for arm in ("single-step", "multi-step", "merge-any")}
        lines[name] = {
            arm: f"{accuracy(rows).value:.1f} ({replicates(rows)} seeds)" if len(rows) else "–"
            for arm, rows in arms.items()
        }
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis(columns="the loss covers")


def whole_table(variant: str, arms: Sequence[str]) -> pd.DataFrame:
    """Each test's accuracy on the patterns that multi-step data show whole, and on the rest."""
    trials = STUDY.trials(variant)
    parts = {"shown whole": trials["shown_whole"], "never whole": ~trials["shown_whole"]}
    cells = {
        f"{test}, {name}": [f"{accuracy(select(trials[kept], arm, test)):.0f}" for arm in arms]
        for test in TESTS[::-1]
        for name, kept in parts.items()
    }
    return pd.DataFrame(cells, list(arms))


def _cell(trials: pd.DataFrame, score: str = "credit") -> str:
    return str(accuracy(trials, score)) if len(trials) else "–"


def seeds(variants: Sequence[str]) -> Figure:
    """A dot for each model's unseen accuracy, beside the paper's means."""
    tables = {STUDY.variant(name).label: STUDY.trials(name) for name in variants}
    widths = [table["arm"].nunique() for table in tables.values()]
    figure, panels = style.new_figure(1, len(tables), sharey=True, width_ratios=widths)
    for axes, (name, trials) in zip(np.ravel(panels), tables.items(), strict=True):
        arms = [arm for arm in ALL_ARMS if arm in set(trials["arm"])]
        for place, arm in enumerate(arms):
            scores = each_seed(select(trials, arm))
            beside = np.linspace(-0.2, 0.2, len(scores))
            axes.plot(place + beside, scores, "o", color=style.BLUE, label="one of our seeds")
            if (printed := "multi-step" if arm == "merge-any" else arm) in PAPER_TABLE.index:
                level = [PAPER_TABLE["unseen"][printed]] * 2
                axes.plot([place - 0.35, place + 0.35], level, color=style.RED, label="the paper")
        style.chance_line(axes, accuracy(select(trials, arms[0]), ALWAYS_0).value, ALWAYS_0)
        axes.set_xticks(range(len(arms)), [arm.replace("-", "-\n") for arm in arms])
        axes.set(title=name, ylim=(0, 100), xlim=(-0.5, len(arms) - 0.5))
    figure.axes[0].set(ylabel="unseen accuracy (%)")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(unique.values(), unique, loc="outside lower center", ncols=len(unique))
    return figure


def pair_maps(variant: str, arms: Sequence[str]) -> Figure:
    """For each arm and operator: the pairs in the first seed's corpus, and where its models err."""
    first, table = STUDY.run(variant), STUDY.trials(variant)
    pairs = first["pairs"]
    arms = [arm for arm in arms if arm in pairs]
    table = table[table.arm.isin(arms)]
    columns = [(arm, operator) for arm in arms for operator in OPERATORS]
    figure, panels = style.new_figure(
        2, len(columns), height=2.1, sharex=True, sharey=True, squeeze=False
    )
    size = first.settings["modulus"]
    # The lookahead lets a number end one pair and begin the next.
    written = table.expression.str.extractall(r"\b(?=(\d+) ([+*]) (\d+))").droplevel("match")
    written = written.set_axis(["left", "operator", "right"], axis=1).join(table[["arm", "credit"]])
    errors = 100 - 100 * written.groupby(["arm", "operator", "left", "right"]).credit.mean()
    most = pairs[arms].to_numpy().max()
    for (above, below), (arm, operator) in zip(panels.T, columns, strict=True):
        counts = pairs[pairs.operator == operator][arm].to_numpy().reshape(size, size)
        shown = above.imshow(np.where(counts, counts, np.nan), norm="log", vmin=1, vmax=most)
        wrong = [
            [errors.get((arm, operator, str(a), str(b)), np.nan) for b in range(size)]
            for a in range(size)
        ]
        erred = below.imshow(wrong, cmap="Oranges", vmin=0, vmax=100)
        above.set_title(f"{arm}, a {operator} b", fontsize=10)
        below.set(xlabel="b", xticks=range(0, size, max(size // 4, 1)))
    for axes in panels[:, 0]:
        axes.set(ylabel="a", yticks=range(0, size, max(size // 4, 1)))
    figure.colorbar(shown, ax=panels[0], label="times in corpus")
    figure.colorbar(erred, ax=panels[1], label="test errors (%)")
    return figure
