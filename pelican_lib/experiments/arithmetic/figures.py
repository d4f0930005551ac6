"""Tables and figures of the arithmetic experiment."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.arithmetic.equations import OPERATORS
from pelican_lib.experiments.arithmetic.estimates import answers, score
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS, MAIN_ARMS
from pelican_lib.records import Record
from pelican_lib.reporting import style

TESTS = ("seen", "unseen")
COLOUR = dict(zip(ALL_ARMS, style.COLOURS, strict=False))
PAPER_TABLE = pd.DataFrame(
    {"seen": [97.5, 99.3], "unseen": [75.3, 49.7]}, index=["multi-step", "single-step"]
)


def summary(record: Record) -> pd.DataFrame:
    """One run's accuracies."""
    return accuracy_table([record])


def accuracy_table(records: Sequence[Record]) -> pd.DataFrame:
    """Table 3, with the baseline, and with the seen problems that training lacks apart."""
    table = answers(records)
    columns = {
        "seen": (table, "seen"),
        "seen, not in training": (table[~table.in_training], "seen"),
        "unseen": (table, "unseen"),
    }
    seeds = table.groupby("arm").seed.nunique()
    arms = [arm for arm in (*ALL_ARMS, "always 0") if arm in seeds]
    cells = {
        name: [_cell(rows, arm, test) for arm in arms] for name, (rows, test) in columns.items()
    }
    return pd.DataFrame({"seeds": seeds[arms].to_numpy()} | cells, arms)


def readings_table(readings: Mapping[str, Sequence[Record]]) -> pd.DataFrame:
    """The paper's Table 3, and under it ours for each reading of its task."""
    ours = {name: accuracy_table(records) for name, records in readings.items()}
    printed = PAPER_TABLE.astype(str).assign(seeds=5)
    return pd.concat({"the paper": printed} | ours)[[*next(iter(ours.values()))]]


def objective_table(series: Mapping[str, Sequence[Record]]) -> pd.DataFrame:
    """The single-step model under each loss."""
    rows = {name: accuracy_table(records).loc["single-step"] for name, records in series.items()}
    return pd.DataFrame(rows).T[["seeds", *TESTS]].rename_axis(columns="the loss covers")


def pattern_table(records: Sequence[Record], arms: Sequence[str] = MAIN_ARMS) -> pd.DataFrame:
    """Unseen accuracy by operator pattern, and whether multi-step data ever show it whole."""
    rows = {
        pattern: {"shown whole": "yes" if whole else "never"}
        | {arm: _cell(part, arm, "unseen", ".0f") for arm in arms}
        for (whole, pattern), part in answers(records).groupby(["shown_whole", "pattern"])
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def whole_table(records: Sequence[Record], arms: Sequence[str]) -> pd.DataFrame:
    """Each test's accuracy on the patterns that multi-step data show whole, and on the rest."""
    table = answers(records)
    parts = {"shown whole": table[table.shown_whole], "never whole": table[~table.shown_whole]}
    cells = {
        f"{test}, {name}": [_cell(rows, arm, test, ".0f") for arm in arms]
        for test in TESTS
        for name, rows in parts.items()
    }
    return pd.DataFrame(cells, list(arms))


def _cell(table: pd.DataFrame, arm: str, test: str, spec: str = "") -> str:
    found = score(table, arm, test)
    return format(found, spec) if found else "–"


def each_seed(readings: Mapping[str, Sequence[Record]]) -> Figure:
    """A dot for each model's unseen accuracy, beside the paper's means."""
    tables = {name: answers(records) for name, records in readings.items()}
    widths = [table.arm.nunique() - 1 for table in tables.values()]
    figure, panels = style.new_figure(1, len(tables), sharey=True, width_ratios=widths)
    for axes, (name, table) in zip(np.ravel(panels), tables.items(), strict=True):
        scores = 100 * table[table.test == "unseen"].pivot_table("correct", "seed", "arm")
        arms = [arm for arm in ALL_ARMS if arm in scores]
        beside = np.linspace(-0.2, 0.2, len(scores))
        for place, arm in enumerate(arms):
            axes.plot(place + beside, scores[arm], "o", color=style.BLUE, label="one of our seeds")
            if arm in PAPER_TABLE.index:
                level = [PAPER_TABLE["unseen"][arm]] * 2
                axes.plot([place - 0.35, place + 0.35], level, color=style.RED, label="the paper")
        style.chance_line(axes, scores["always 0"].mean(), "always 0")
        axes.set_xticks(range(len(arms)), [arm.replace("-", "-\n") for arm in arms])
        axes.set(title=name, ylim=(0, 100), xlim=(-0.5, len(arms) - 0.5))
    figure.axes[0].set(ylabel="unseen accuracy (%)")
    _one_legend(figure)
    return figure


def _one_legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    figure.legend(unique.values(), unique, loc="outside lower center", ncols=len(unique))


def learning_curves(records: Sequence[Record]) -> Figure:
    """Accuracy on validation problems against tokens read, with a line for each seed."""
    figure, panels = style.new_figure(1, 2, sharey=True)
    table = answers(records)
    for axes, test in zip(panels, TESTS, strict=True):
        for record in records:
            for arm, curve in record["history"].groupby("arm", sort=False):
                line = {"color": COLOUR[str(arm)], "label": arm, "linewidth": 1.2}
                axes.plot(curve.tokens / 1e6, 100 * curve[test], **line)
        baseline = score(table, "always 0", test)
        style.chance_line(axes, baseline.value if baseline else np.nan, "always 0")
        axes.set(title=f"{test.capitalize()} problems", xlabel="training tokens (millions)")
    panels[0].set(ylabel="accuracy (%)", ylim=(0, 102))
    _one_legend(figure)
    return figure


def pair_maps(records: Sequence[Record], arms: Sequence[str] = MAIN_ARMS) -> Figure:
    """For each arm and operator: the pairs in the first seed's corpus, and where its models err."""
    pairs, table = records[0]["pairs"], answers(records)
    arms = [arm for arm in arms if arm in pairs]
    table = table[table.arm.isin(arms)]
    columns = [(arm, operator) for arm in arms for operator in OPERATORS]
    figure, panels = style.new_figure(
        2, len(columns), height=2.1, sharex=True, sharey=True, squeeze=False
    )
    size = records[0].settings["modulus"]
    # The lookahead lets a number end one pair and begin the next.
    written = table.expression.str.extractall(r"\b(?=(\d+) ([+*]) (\d+))").droplevel("match")
    written = written.set_axis(["left", "operator", "right"], axis=1).join(
        table[["arm", "correct"]]
    )
    errors = 100 - 100 * written.groupby(["arm", "operator", "left", "right"]).correct.mean()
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
