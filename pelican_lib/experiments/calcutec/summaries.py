"""The tables of the Calcutec chapters. Each cell is an accuracy with its 95% interval."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from pelican_lib.errors import UnavailableError
from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.estimates import accuracy, each_seed, lead, select
from pelican_lib.experiments.calcutec.study import VARIANTS

COLUMNS = {
    "r1r2": "model, r1 r2",
    "r3r4": "model, r3 r4",
    "atoms": "model, atoms as verbalizers",
    "shuffled": "model, shuffled labels",
    "untrained": "untrained model",
    "overlap": "overlap rule",
    "bayes": "Bayesian reader",
}
FORMATS = {"plain": "plain", "chain": "chain of thought"}
HEADLINES = (("plain", 4), ("plain", 16), ("chain", 4))
ONSET = 0.65

# Table 5 of the paper: plain and chain of thought with r1, r2, then both with r3, r4.
# Its branching half is Table 1.
PAPER_TABLE_5 = {
    ("branching-3", "single"): (57.1, 91.7, 55.6, 92.0),
    ("branching-3", "double"): (53.5, 76.3, 51.1, 77.1),
    ("branching-3", "triple"): (53.0, 73.0, 51.7, 73.4),
    ("balanced-4", "single"): (68.5, 89.8, 64.9, 90.3),
    ("balanced-4", "double"): (58.5, 76.1, 56.2, 75.8),
    ("balanced-4", "triple"): (57.0, 68.2, 54.2, 67.0),
}
# Table 6 of the paper, branching inputs with r1, r2: chain of thought at 2, 4 and 6 shots.
PAPER_TABLE_6 = {
    "single": (49.1, 89.5, 84.0),
    "double": (47.8, 71.4, 75.6),
    "triple": (46.7, 65.7, 70.7),
}


def heading(format: str, shots: int) -> str:
    """A test's name."""
    return f"{FORMATS[format]}, {shots} shots"


def headline(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Single tasks: the model beside every control that was run."""
    table = {}
    for test in HEADLINES:
        if len(rows := select(outcomes, *test)):
            column = {name: f"{accuracy(rows, c)}" for c, name in COLUMNS.items() if c in rows}
            column["model's lead over overlap"] = f"{lead(rows):+.1f}"
            if len(seeds := each_seed(rows)) > 1:
                column["model, r1 r2, each seed"] = _listed(seeds)
            table[heading(*test)] = column
    return pd.DataFrame(table)


def four_shots(outcomes: pd.DataFrame, shape: str) -> pd.DataFrame:
    """The paper's Table 1, or one half of its Table 5."""
    table = {}
    for kind in ("single", "double", "triple"):
        for i, (format, name) in enumerate(FORMATS.items()):
            rows = select(outcomes, format, 4, kind=kind, shape=shape)
            paper = PAPER_TABLE_5[shape, kind][i::2]
            table[kind, name] = _beside_controls(rows, {"paper": f"{paper[0]} / {paper[1]}"})
    return pd.DataFrame(table).T


def chain_shots(outcomes: pd.DataFrame, shape: str) -> pd.DataFrame:
    """One half of the paper's Table 6."""
    table = {}
    for kind, paper in PAPER_TABLE_6.items():
        for shots, value in zip((2, 4, 6), paper, strict=True):
            rows = select(outcomes, "chain", shots, kind=kind, shape=shape)
            printed = {"paper, r1 r2": f"{value}"} if shape == "branching-3" else {}
            table[kind, f"{shots} shots"] = _beside_controls(rows, printed)
    return pd.DataFrame(table).T


def chain_quality(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Of 4-shot chains of thought: the percentages answered, and of steps that are valid."""
    totals = select(outcomes, "chain", 4, kind=None, shape=None).groupby("shape", sort=False)
    return pd.DataFrame(
        {
            "answered, %": 100 * totals["answered"].mean(),
            "valid steps, %": 100 * totals["valid_steps"].sum() / totals["steps"].sum(),
            "steps in a chain": totals["steps"].mean(),
        }
    ).rename_axis(None)


def slips(rows: pd.DataFrame) -> pd.DataFrame:
    """The per cent of chains of thought that first go wrong in each way, by shape of input."""
    first = rows["first_invalid"]
    ways = {
        "right": rows["r1r2"] == 1,
        "sound steps, then an invalid answer": (rows["answered"] == 1) & (first == rows["steps"]),
        "first step invalid": first == 1,
        "a later step invalid": first > 1,
        "sound, and names its class's atom": rows["named_class"] == 1,
    }
    way = np.select([*ways.values()], [*ways], "sound, and never reaches its class")
    table = 100 * pd.crosstab(way, rows["shape"], normalize="columns")
    return table.rename_axis(index=None, columns=None)


def by_subset(rows: pd.DataFrame, column: str, names: Mapping[object, str]) -> pd.DataFrame:
    """The model and the overlap rule on the prompts that have each value of a column."""
    table = {
        name: {
            "prompts": len(part),
            "model": f"{accuracy(part)}",
            "overlap rule": f"{accuracy(part, 'overlap')}",
            "lead": f"{lead(part):+.1f}",
        }
        for value, name in names.items()
        if len(part := rows[rows[column] == value])
    }
    return pd.DataFrame(table).T


def on_new_queries(*variants: str) -> pd.DataFrame:
    """For each variant, the lead of 4 chains of thought over the overlap rule."""
    rows = {}
    for variant in variants:
        if (outcomes := study.table(variant)) is None:
            raise UnavailableError(
                f"{variant!r} has no record. `{study.command(variant)}` makes one."
            )
        chains = select(outcomes, "chain", 4, shape=None)
        runs, new = study.runs(variant), chains["opening"] == "new"
        rows[f"{runs[0].settings['atoms']} atoms, {VARIANTS[variant].label}"] = {
            "distinct proofs": f"{runs[0].facts['distinct_proofs']:,}",
            "seeds": len(runs),
            "new queries": f"{new.mean():.0%}",
            "lead on the others": f"{lead(chains[~new]):+.0f}",
            "lead on the new": f"{lead(chains[new]):+.0f}",
        }
    return pd.DataFrame(rows).T


def onset(history: pd.DataFrame, column: str = "chain") -> float | None:
    """The tokens after which validation accuracy stayed at ``ONSET`` or more, if it ever did."""
    stays = (history[column] >= ONSET)[::-1].cummin()[::-1]
    return float(history["tokens"][stays].iloc[0]) if stays.any() else None


def comparison(
    outcomes: Mapping[str, pd.DataFrame],
    histories: Mapping[str, pd.DataFrame],
    column: str = "r1r2",
    shots: int = 16,
    shapes: Iterable[str] = ("branching-3",),
) -> pd.DataFrame:
    """A row for each variant on single tasks, with each seed's accuracy and onset; then the rule.

    Two or three seeds can give a very wide interval, so their own values stand beside it.
    """
    table, tests, shape = {}, (("plain", shots), HEADLINES[-1]), [*shapes]
    for variant, each in outcomes.items():
        row = {}
        for test in tests:
            rows = select(each, *test, shape=shape)
            row[heading(*test), "mean"] = f"{accuracy(rows, column):.0f}"
            row[heading(*test), "each seed"] = _listed(each_seed(rows, column))
        onsets = [onset(history) for _, history in histories[variant].groupby("replicate")]
        row["onset", "million tokens"] = ", ".join(
            f"{t / 1e6:.1f}" if t else "none" for t in onsets
        )
        table[VARIANTS[variant].label] = row
    first = next(iter(outcomes.values()))
    table[COLUMNS["overlap"]] = {
        (heading(*test), "mean"): f"{accuracy(select(first, *test, shape=shape), 'overlap'):.0f}"
        for test in tests
    }
    return pd.DataFrame.from_dict(table, orient="index").fillna("")


def _listed(points: Iterable[float]) -> str:
    return ", ".join(f"{each:.0f}" for each in points)


def _beside_controls(rows: pd.DataFrame, paper: dict[str, str]) -> dict[str, str]:
    if rows.empty:
        return paper
    ours = {COLUMNS[c]: f"{accuracy(rows, c):.0f}" for c in ("r1r2", "r3r4") if c in rows}
    short = {
        "overlap": "overlap",
        "shuffled": "shuffled",
        "untrained": "untrained",
        "bayes": "Bayes",
    }
    means = {name: rows[column].mean() for column, name in short.items() if column in rows}
    return ours | paper | {n: "–" if np.isnan(m) else f"{100 * m:.0f}" for n, m in means.items()}
