"""Tables and figures of the verbalizer comparison. Accuracies are in per cent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.plan import STANDARD
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.records import Record
from pelican_lib.reporting import style
from pelican_lib.studies.intervals import Estimate
from pelican_lib.verbalizers.datasets import TITLES

SCHEMES = tuple(TABLE_4.index)
PAIRS = (("pronoun", "foo/bar"), ("pronoun", "direct"), ("direct", "foo/bar"))
RULES = {"predicted": "accuracy", "calibrated": "calibrated", "ranking": "ranking (AUC)"}
COLOURS = dict(zip(SCHEMES, (style.BLUE, style.ORANGE, style.GREEN), strict=True))


def summary(record: Record) -> pd.DataFrame:
    """Every accuracy in a record, with its 95% interval."""
    return accuracies(Results.of(record))


def accuracies(results: Results) -> pd.DataFrame:
    """Each scheme and control on each data set, and the majority class."""
    arms = {}
    found = results.answers[["scheme", "condition", "shots"]].drop_duplicates()
    for scheme, condition, shots in found.itertuples(index=False):
        name = scheme if condition == STANDARD else f"{scheme}, {condition}"
        name += "" if shots == results.record.settings["shots"] else f", {shots} shots"
        arms[name] = {"scheme": scheme, "condition": condition, "shots": shots}
    table = _by_dataset(results, arms, lambda arm, name: results.accuracy(dataset=name, **arm))
    majority = {_title(name): str(results.majority(name)) for name in results.datasets}
    table.loc["majority class"] = [majority.get(column, "") for column in table.columns]
    return table


def paper_table() -> pd.DataFrame:
    """Table 4 as the paper prints it."""
    return TABLE_4.rename(columns=TITLES)


def differences(results: Results, **both: Any) -> pd.DataFrame:
    """Paired differences between the paper's three schemes, in points."""
    rows = {f"{a} − {b}": (a, b) for a, b in PAIRS if {a, b} <= set(results.schemes)}
    return _by_dataset(results, rows, lambda p, name: results.difference(p[0], p[1], name, **both))


def measures(results: Results, schemes: Sequence[str] | None = None) -> pd.DataFrame:
    """Schemes by accuracy, calibrated accuracy and ranking, and how one-sided their answers are."""
    names = schemes or results.schemes
    table = _by_rule(names, lambda name, rule: results.accuracy(name, rule=rule))
    return table.assign(**{"one-sidedness": [100 * results.one_sidedness(name) for name in names]})


def effects(results: Results) -> pd.DataFrame:
    """The pronoun scheme's lead over foo/bar, split between the words and the template."""
    rows = {"he/she instead of foo/bar": "words", "pronoun template instead of direct": "template"}
    table = _by_rule(list(rows.values()), lambda of, rule: results.effect(of, rule=rule))
    return table.set_axis(list(rows))


def changes(results: Results, condition: str) -> pd.DataFrame:
    """What a control changes in each scheme, in points, paired with the standard prompt."""

    def change(scheme: str, rule: str) -> Estimate:
        return results.difference({"scheme": scheme, "condition": condition}, scheme, rule=rule)

    return _by_rule(SCHEMES, change)


def spread(results: Results) -> Figure:
    """Every draw and the mean of each scheme, beside the paper's number."""
    columns = min(len(results.datasets), 2)
    rows = -(-len(results.datasets) // columns)
    figure, panels = style.new_figure(rows, columns, height=3.2, sharex=True, squeeze=False)
    schemes = [scheme for scheme in SCHEMES if scheme in results.schemes]
    for axes, dataset in zip(panels.flat, results.datasets, strict=False):
        for place, scheme in enumerate(schemes):
            answers = results.select(scheme, dataset)
            right = 100 * (answers["predicted"] == answers["label"])
            draws = right.groupby(answers["draw"]).mean()
            mean, colour = results.accuracy(scheme, dataset), COLOURS[scheme]
            pile = draws.groupby(draws).cumcount()
            heights = place + 0.05 - 0.6 * pile / max(pile.max(), 10)
            axes.plot(draws, heights, "o", color=colour, alpha=0.7, markersize=3, label="one draw")
            bars = style.whiskers([mean])
            axes.errorbar(
                mean.value, place + 0.24, xerr=bars, fmt="s", color=colour, label="our mean"
            )
            if dataset in TABLE_4:
                theirs = TABLE_4.loc[scheme, dataset]
                axes.plot(theirs, place + 0.24, "kD", fillstyle="none", label="paper: GPT-2 Large")
        style.chance_line(axes, results.chance, vertical=True)
        axes.set_yticks(range(len(schemes)), schemes)
        axes.tick_params(labelbottom=True)
        axes.set(title=_title(dataset), xlabel="accuracy (%)", ylim=(len(schemes) - 0.5, -0.7))
    for axes in panels.flat[len(results.datasets) :]:
        axes.remove()
    handles, labels = panels[0, 0].get_legend_handles_labels()
    keys = dict(zip(labels[::-1], handles[::-1], strict=True))  # the first of each kind
    order = list(dict.fromkeys(labels))
    figure.legend([keys[label] for label in order], order, loc="outside lower center", ncols=5)
    return figure


def curve(results: Results) -> Figure:
    """Accuracy and ranking as the demonstrations grow in number."""
    figure, panels = style.new_figure(1, 2, sharey=True)
    counts = sorted(results.answers["shots"].unique())
    for axes, rule in zip(panels, ("predicted", "ranking"), strict=True):
        for scheme in SCHEMES:
            points = [results.accuracy(scheme, rule=rule, shots=n) for n in counts]
            style.band(axes, counts, points, color=COLOURS[scheme], label=scheme)
        style.chance_line(axes, results.chance)
        axes.set(title=RULES[rule], xlabel="demonstrations", xticks=counts)
    panels[0].set_ylabel("per cent")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _by_dataset(
    results: Results, rows: Mapping[str, Any], estimate: Callable[[Any, str | None], Estimate]
) -> pd.DataFrame:
    names: list[str | None] = [*results.datasets]
    if len(names) > 1:
        names.append(None)
    cells = {_title(name): [str(estimate(row, name)) for row in rows.values()] for name in names}
    return pd.DataFrame(cells, index=list(rows))


def _by_rule(rows: Sequence[str], estimate: Callable[[Any, str], Estimate]) -> pd.DataFrame:
    cells = {title: [str(estimate(row, rule)) for row in rows] for rule, title in RULES.items()}
    return pd.DataFrame(cells, index=list(rows))


def _title(dataset: str | None) -> str:
    return "mean" if dataset is None else TITLES.get(dataset, "your data")
