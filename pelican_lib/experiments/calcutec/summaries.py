"""The tables of the Calcutec chapters. Accuracies are in per cent, with 95% intervals."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from pelican_lib.experiments.calcutec import paper
from pelican_lib.experiments.calcutec.ablations import DEPTH_2, PLAIN_SHOTS
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.trials import FORMATS, select
from pelican_lib.records import Record
from pelican_lib.studies.estimates import accuracy, each_seed, lead

COLUMNS = {
    "r1r2": "model, r1 r2",
    "r3r4": "model, r3 r4",
    "atoms": "model, atoms as verbalizers",
    "shuffled": "model, shuffled labels",
    "untrained": "untrained model",
    "overlap": "overlap rule",
    "bayes": "Bayesian reader",
}
HEADLINES = (("plain", 4), ("plain", 16), ("chain", 4))


def heading(format: str, shots: int) -> str:
    """A test's name."""
    return f"{FORMATS[format]}, {shots} shots"


def summary(record: Record) -> pd.DataFrame:
    """The headline table, or the mean of every test if the run has none of the headline's."""
    outcomes = record["outcomes"]
    if not (table := headline(outcomes)).empty:
        return table
    means = outcomes.groupby(["format", "kind", "shape", "shots"])[["r1r2", "overlap", "bayes"]]
    return (100 * means.mean()).round(1)


def headline(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The model's accuracy on single tasks, beside every control that was run.

    Args:
        outcomes: What ``stages.evaluate`` returns, or a record's table of that name.

    Returns:
        A row for each reader and a column for each test. A cell is text: a percentage with its
        95% interval.

    Example:
        >>> from pelican_lib.experiments.calcutec import summaries
        >>> from pelican_lib.records import open_record
        >>> table = summaries.headline(open_record("calcutec")["outcomes"])
        >>> list(table.columns)
        ['plain, 4 shots', 'plain, 16 shots', 'chain of thought, 4 shots']
    """
    table = {}
    for test in HEADLINES:
        if len(rows := select(outcomes, *test)):
            column = {name: f"{accuracy(rows, c)}" for c, name in COLUMNS.items() if c in rows}
            column["model's lead over overlap"] = f"{lead(rows, rows, rival='overlap'):+.1f}"
            table[heading(*test)] = column
    return pd.DataFrame(table)


def four_shots(readings: Mapping[str, str], format: str) -> pd.DataFrame:
    """One format's twelve cells of the paper's Table 5, beside those of some variants."""
    lines = {}
    for cell in paper.TABLE_5:
        if cell.format != format:
            continue
        line = {"paper": cell.accuracy}
        for name, variant in readings.items():
            rows = select(STUDY.trials(variant), format, 4, kind=cell.kind, shape=cell.shape)
            line[name] = accuracy(rows, cell.verbalizers).value
        line["overlap rule"] = accuracy(rows, "overlap").value
        shape = cell.shape.removesuffix("-4")
        lines[f"{shape}, {cell.kind}, {cell.verbalizers[:2]} {cell.verbalizers[2:]}"] = line
    table = pd.DataFrame.from_dict(lines, orient="index")
    table.loc["mean"] = table.mean()
    return table


def paper_beside_overlap() -> pd.DataFrame:
    """The paper's plain 4-shot accuracies with r1, r2, and the overlap rule's on such prompts."""
    lines = {}
    for cell in paper.TABLE_5:
        if (cell.format, cell.verbalizers) == ("plain", "r1r2"):
            rows = select(STUDY.trials(DEPTH_2), "plain", 4, kind=cell.kind, shape=cell.shape)
            rule = str(accuracy(rows, "overlap"))
            lines[cell.shape, cell.kind] = {
                "the paper's model": cell.accuracy,
                "overlap rule": rule,
            }
    return pd.DataFrame.from_dict(lines, orient="index")


def slips(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort chains of thought by the way in which each first goes wrong.

    Args:
        rows: Outcomes whose ``format`` is ``chain``.

    Returns:
        A row for each way and a column for each shape of input, in per cent of the column.

    Example:
        >>> from pelican_lib.experiments.calcutec import summaries
        >>> from pelican_lib.records import open_record
        >>> outcomes = open_record("calcutec-study")["outcomes"]
        >>> table = summaries.slips(outcomes[outcomes["format"] == "chain"])
        >>> print(table["branching-3"].idxmax())
        right
    """
    first = rows["first_invalid"]
    ways = {
        "right": rows["r1r2"] == 1,
        "sound steps, then an invalid answer": (rows["answered"] == 1) & (first == rows["steps"]),
        "first step invalid": first == 1,
        "a later step invalid": first > 1,
        "sound, and names its class's atom": rows["named_class"] == 1,
    }
    way = np.select([*ways.values()], [*ways], "sound, and never reaches its class")
    table = 100 * pd.crosstab(way, rows["shape"].astype(str), normalize="columns")
    return table.rename_axis(index=None, columns=None)


def chain_habits(variants: Mapping[str, str], shapes: Sequence[str]) -> pd.DataFrame:
    """How long each variant's 4-shot chains of thought are, and where they first go wrong."""
    columns = {}
    for name, variant in variants.items():
        rows = select(STUDY.trials(variant), "chain", 4, kind=None, shape=shapes)
        ways = slips(rows).mean(axis=1).sort_values(ascending=False).add_suffix(", %")
        columns[name] = {"steps in a chain": rows["steps"].mean(), **ways}
    return pd.DataFrame(columns)


def on_new_queries(variants: Mapping[str, str], shapes: Iterable[str]) -> pd.DataFrame:
    """The lead of 4 chains of thought over the overlap rule, on single tasks' new queries."""
    lines = {}
    for name, variant in variants.items():
        line = {}
        for shape in shapes:
            rows = select(STUDY.trials(variant), "chain", 4, shape=shape, opening="new")
            line[shape] = f"{lead(rows, rows, rival='overlap'):+.1f}"
        proofs = np.mean([run.facts["distinct_proofs"] for run in STUDY.runs(variant)])
        lines[name] = line | {"distinct proofs": f"{proofs:,.0f}"}
    return pd.DataFrame.from_dict(lines, orient="index")


def comparison(variants: Mapping[str, str], shapes: Sequence[str]) -> pd.DataFrame:
    """Each variant's mean on single tasks and, in brackets, each seed's; then the overlap rule."""
    table: dict[str, dict[str, str]] = {}
    for test in ("plain", PLAIN_SHOTS), ("chain", 4):
        column = table[heading(*test)] = {}
        for name, variant in variants.items():
            rows = select(STUDY.trials(variant), *test, shape=shapes)
            seeds = ", ".join(f"{each:.0f}" for each in each_seed(rows))
            column[name] = f"{accuracy(rows).value:.0f} ({seeds})"
        first = select(STUDY.trials(next(iter(variants.values()))), *test, shape=shapes)
        column[COLUMNS["overlap"]] = f"{accuracy(first, 'overlap').value:.0f}"
    return pd.DataFrame(table)
