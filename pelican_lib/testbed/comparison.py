"""Set runs side by side: each variant's accuracy, and its lead over the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.experiment import Comparable
from pelican_lib.records import Record
from pelican_lib.reporting.export import write_table
from pelican_lib.studies import estimates
from pelican_lib.studies.intervals import Estimate
from pelican_lib.testbed import plots, pooling, printout
from pelican_lib.testbed.pooling import Runs


@dataclass(frozen=True, repr=False)
class Comparison:
    """What ``compare`` returns. Printing it shows the table and the notes.

    Attributes:
        table: A row for each test and variant, with its ``accuracy`` and its ``lead`` over the
            baseline. Both are in points out of 100, with 95% intervals.
        notes: Sentences on what the intervals cover, and on anything that confounds a lead.
        axis: What the table's column ``x`` counts, such as shots.
        chance: The accuracy of a guess, where the task has one.

    Example:
        >>> import pelican_lib as pelican
        >>> found = pelican.compare("calcutec-unstable")
        >>> found.axis, found.chance
        ('shots', 50)
        >>> found.notes
        ['With one seed, an interval covers the problems, and not the luck of the run.']
    """

    table: pd.DataFrame
    notes: list[str]
    axis: str = ""
    chance: float | None = None

    def plot(self, file: Path | str | None = None, tests: Sequence[str] = ()) -> Figure:
        """Draw each variant's accuracy, with a panel for each test.

        Args:
            file: Where to save the figure as well. Its suffix chooses the format.
            tests: Values of the table's column ``test``. By default, six that most variants took.

        Returns:
            The Matplotlib figure.

        Example:
            >>> import pelican_lib as pelican
            >>> found = pelican.compare("calcutec-unstable")
            >>> figure = found.plot("plain.png", tests=["plain, single, branching-3"])
            >>> len(figure.axes)
            1
        """
        figure = plots.draw(self.table, tests, self.axis, self.chance)
        if file is not None:
            plots.save(figure, Path(file).expanduser())
        return figure

    def save(self, file: Path | str) -> None:
        """Write the table, rounded to two decimals.

        Args:
            file: A path that ends in ``.csv``, or in ``.tex`` for LaTeX.

        Example:
            >>> import pandas as pd
            >>> import pelican_lib as pelican
            >>> pelican.compare("calcutec-unstable").save("table.csv")
            >>> list(pd.read_csv("table.csv").columns[:6])
            ['test', 'x', 'variant', 'seeds', 'n', 'accuracy']
        """
        write_table(self.table.round(2), Path(file).expanduser())

    def rows(self) -> list[dict[str, Any]]:
        """The table in plain values. Each row carries the notes."""
        plain = self.table.astype(object).where(self.table.notna(), None).to_dict("records")
        return [{str(k): v for k, v in row.items()} | {"notes": self.notes} for row in plain]

    def __repr__(self) -> str:
        return "\n".join(
            [printout.text(self.table, self.axis), *(f"Note: {n}" for n in self.notes)]
        )


def compare(*runs: Runs, **named: Runs) -> Comparison:
    """Set runs of one experiment side by side. The first variant is the baseline.

    Args:
        *runs: Records, runs' or sweeps' folders, shipped records' names, or lists of those. Runs
            that differ only in their seeds are pooled into one variant.
        **named: The same, where each keyword names one variant.

    Returns:
        Each variant's accuracy in each test, and its lead over the baseline.

    Example:
        >>> import pelican_lib as pelican
        >>> table = pelican.compare(unstable="calcutec-unstable", stable="calcutec").table
        >>> row = table.query("test == 'plain, single, branching-3' and x == 16").iloc[-1]
        >>> print(row["variant"], row["lead_low"] > 0)
        stable True
    """
    if not (variants := pooling.variants(runs, named)):
        raise PelicanError("Name the runs to compare.")
    kinds = {record.experiment for records in variants.values() for record in records}
    if len(kinds) != 1:
        raise PelicanError(f"Compare runs of one experiment, not of {' and '.join(sorted(kinds))}.")
    found = {name: [*map(_comparable, records)] for name, records in variants.items()}
    rows = _with_variants(found)
    table = pd.DataFrame(
        {"test": test, "x": x} | line
        for (test, x), cell in rows.groupby(["test", "x"], sort=False, dropna=False)
        for line in _lines(cell, rows["variant"].iloc[0])
    ).astype({"x": "Int64"})
    first = next(iter(found.values()))[0]
    return Comparison(table, _notes(found, table, len(rows)), first.axis, first.chance)


def _comparable(record: Record) -> Comparable:
    """A run's trials. A replicate is its seed, with one of its own draws if it has any."""
    if not (lay_out := catalogue.find(record.experiment).comparable):
        having = [name for name, each in catalogue.every().items() if each.comparable]
        raise PelicanError(
            f"A run of {record.experiment!r} has no accuracies to compare. "
            f"These have: {', '.join(having)}."
        )
    found = lay_out(record)
    rows = estimates.scored(found.rows, "credit").assign(seed=pooling.seed_of(record))
    draw = rows["replicate"].astype(str) if "replicate" in rows else ""
    return found._replace(rows=rows.assign(draw=draw, replicate=rows["seed"] + " " + draw))


def _with_variants(found: Mapping[str, list[Comparable]]) -> pd.DataFrame:
    """A run's arms are variants too, unless several variants have one in common."""
    rows = pd.concat(
        each.rows.assign(variant=name) for name, runs in found.items() for each in runs
    )
    arms = rows.groupby("variant")["arm"].agg(frozenset)
    if rows["arm"].nunique() == 1:
        return rows
    if len(arms) == 1:
        return rows.assign(variant=rows["arm"])
    if frozenset.intersection(*arms):
        return rows.assign(test=rows["test"] + ", " + rows["arm"])
    return rows.assign(variant=rows["variant"] + ": " + rows["arm"])


def _lines(cell: pd.DataFrame, baseline: str) -> list[dict[str, Any]]:
    """A line for each variant. An accuracy, its baseline and its lead cover the same problems."""
    parts = dict(list(cell.reset_index(drop=True).groupby("variant", sort=False)))
    if baseline not in parts or len(parts) == 1:
        return [_line(name, rows) for name, rows in parts.items()]
    whole, lines = parts.pop(baseline), []
    used: set[int] = set()
    for name, rows in parts.items():
        rows, base = _shared(rows, whole)
        lead, paired = estimates.lead_and_pairing(rows, base)
        used.update(base.index)
        line = _line(name, rows) | _numbers(("lead", "lead_low", "lead_high"), lead)
        lines.append(line | {"paired": paired, "baseline": estimates.accuracy(base).value})
    return [_line(baseline, whole[whole.index.isin(used)]), *lines]


def _line(name: object, rows: pd.DataFrame) -> dict[str, Any]:
    line = {"variant": name, "seeds": rows["seed"].nunique(), "n": len(rows)}
    line |= _numbers(("accuracy", "low", "high"), estimates.accuracy(rows))
    line |= dict.fromkeys(("lead", "lead_low", "lead_high"), np.nan)
    return line | {"paired": None, "baseline": np.nan}


def _numbers(names: tuple[str, ...], found: Estimate) -> dict[str, float]:
    values = np.array([found.value, found.low, found.high])
    return dict(zip(names, np.where(np.isfinite(values), values, np.nan), strict=True))


def _shared(rows: pd.DataFrame, baseline: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials to set side by side. Two single runs are paired in their draws."""
    if rows["seed"].nunique() == baseline["seed"].nunique() == 1:
        rows, baseline = (each.assign(seed="", replicate=each["draw"]) for each in (rows, baseline))
    return estimates.on_shared_problems(rows, baseline, seed="seed")


def _notes(found: Mapping[str, list[Comparable]], table: pd.DataFrame, answers: int) -> list[str]:
    worlds = {name: {each.world for each in runs} for name, runs in found.items()}
    (first, usual), notes = next(iter(worlds.items())), []
    for name, runs in found.items():
        if varied := pooling.differences([found[first][0].task, runs[0].task]):
            notes.append(
                f"{name} and {first} are different tasks: they differ in {', '.join(varied)}. "
                "So a lead may be the task's."
            )
    if strangers := [name for name, own in worlds.items() if own != usual]:
        notes.append(
            f"{'; '.join(strangers)} and {first} are not from the same worlds, so a lead may be "
            "the world's. In Calcutec, `seed` draws new rules unless `world_seed` is set."
        )
    elif len(usual) > 1:
        notes.append("The seeds are from different worlds, so the intervals cover that draw too.")
    if (table["seeds"] == 1).any():
        notes.append("With one seed, an interval covers the problems, and not the luck of the run.")
    if table["seeds"].nunique() > 1:
        notes.append("A lead is paired only where the two variants have the same seeds.")
    if (used := table["n"].sum()) < answers:
        notes.append(
            "A paired row covers only the problems that its variant shares with the baseline, so "
            f"{answers - used:,} answers are left out. Give a variant alone to see all of its own."
        )
    if table["lead"].isna().all() and table["variant"].nunique() > 1:
        notes.append("The variants took no test in common.")
    return notes
