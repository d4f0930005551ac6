"""Set runs side by side: each variant's accuracy, and its lead over the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pelican_lib.errors import PelicanError
from pelican_lib.records import Record
from pelican_lib.reporting import intervals
from pelican_lib.reporting.export import write_table
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.testbed import plots, pooling
from pelican_lib.testbed.pooling import Runs
from pelican_lib.testbed.trials import Trials, trials


@dataclass(frozen=True, repr=False)
class Comparison:
    """``table`` has a row for each test and variant, in points. ``x`` is the test's ``axis``."""

    table: pd.DataFrame
    notes: list[str]
    axis: str = ""
    chance: float | None = None

    def plot(self, file: Path | str | None = None, tests: Sequence[str] = ()) -> Figure:
        """A panel for each of ``tests``, by default the first six. It can be saved to ``file``."""
        figure = plots.draw(self.table, tests, self.axis, self.chance)
        if file is not None:
            plots.save(figure, Path(file).expanduser())
        return figure

    def save(self, file: Path | str) -> None:
        """Write the table as CSV or LaTeX."""
        write_table(self.table.round(2), Path(file).expanduser())

    def rows(self) -> list[dict[str, Any]]:
        """The table in plain values. Each row carries the notes."""
        plain = self.table.astype(object).where(self.table.notna(), None).to_dict("records")
        return [{str(k): v for k, v in row.items()} | {"notes": self.notes} for row in plain]

    def __repr__(self) -> str:
        shown = self.table.rename(columns={"x": self.axis}).dropna(axis=1, how="all")
        text = shown.astype(object).where(shown.notna(), "–")
        cells = text.map(lambda value: f"{value:.1f}" if isinstance(value, float) else value)
        return "\n".join([cells.to_string(index=False), *(f"Note: {n}" for n in self.notes)])


def compare(*runs: Runs, **named: Runs) -> Comparison:
    """Compare records, folders or shipped records' names. A keyword names its variant.

    The first variant is the baseline. Runs that differ only in their seeds are pooled.
    """
    variants = pooling.pool(pooling.gather(runs)) if runs else {}
    for name, each in named.items():
        variants[name] = pooling.gather(each)
        if not variants[name] or pooling.overlap(variants[name]):
            raise PelicanError(f"The runs of {name!r} must be one or more, with a seed each.")
    kinds = {record.experiment for records in variants.values() for record in records}
    if len(kinds) != 1:
        raise PelicanError(f"Compare runs of one experiment, not of {' and '.join(sorted(kinds))}.")
    found = {name: [*map(trials, records)] for name, records in variants.items()}
    rows = _with_variants(variants, found)
    table = pd.DataFrame(
        {"test": test, "x": x} | line
        for (test, x), cell in rows.groupby(["test", "x"], sort=False, dropna=False)
        for line in _lines(cell, rows["variant"].iloc[0])
    ).astype({"x": "Int64"})
    first = next(iter(found.values()))[0]
    return Comparison(table, _notes(found, table), first.axis, first.chance)


def _with_variants(
    variants: Mapping[str, list[Record]], found: Mapping[str, list[Trials]]
) -> pd.DataFrame:
    """A run's arms are variants too, unless several variants all have the same ones."""
    rows = pd.concat(
        each.rows.assign(variant=name, seed=pooling.seed_of(record))
        for name, records in variants.items()
        for record, each in zip(records, found[name], strict=True)
    )
    arms = rows.groupby("variant")["arm"].agg(frozenset)
    if rows["arm"].nunique() == 1:
        return rows
    if len(arms) > 1 and arms.nunique() == 1:
        return rows.assign(test=rows["test"] + ", " + rows["arm"])
    if len(arms) == 1:
        return rows.assign(variant=rows["arm"])
    several = rows["variant"].map(arms.map(len) > 1)
    return rows.assign(variant=rows["variant"] + (": " + rows["arm"]).where(several, ""))


def _lines(cell: pd.DataFrame, baseline: str) -> list[dict[str, Any]]:
    parts, lines = dict(list(cell.groupby("variant", sort=False))), []
    for name, rows in parts.items():
        lead, paired = Estimate(np.nan, np.nan, np.nan, 0), None
        if baseline in parts and name != baseline:
            lead, paired = _lead(rows, parts[baseline])
        line = {"variant": name, "seeds": rows["seed"].nunique(), "n": len(rows)}
        line |= _numbers(("accuracy", "low", "high"), _mean(rows).within(0, 1))
        line |= _numbers(("lead", "lead_low", "lead_high"), lead.within(-1, 1))
        lines.append(line | {"paired": paired})
    return lines


def _numbers(names: tuple[str, ...], found: Estimate) -> dict[str, float]:
    values = np.array([found.value, found.low, found.high])
    return dict(zip(names, np.where(np.isfinite(values), 100 * values, np.nan), strict=True))


def _mean(rows: pd.DataFrame, lowest: float = 0) -> Estimate:
    """Seeds that share their units are crossed with them. Others are independent."""
    grid = rows.groupby(["unit", "seed"])["credit"].mean().unstack()
    apart = grid.isna().any(axis=None)
    found = intervals.crossed_mean([(grid.mean().to_frame() if apart else grid).to_numpy()])
    return intervals.allow_for_unseen(replace(found, n=len(rows)), lowest)


def _lead(rows: pd.DataFrame, baseline: pd.DataFrame) -> tuple[Estimate, bool]:
    """Paired on the problems that both met: within seeds if they share some, or have one each."""
    keys = ["seed", "unit", "item"]
    if max(rows["seed"].nunique(), baseline["seed"].nunique()) == 1:
        rows, baseline = rows.assign(seed=""), baseline.assign(seed="")
    own, other = (each.groupby(keys)["credit"].mean() for each in (rows, baseline))
    gaps = (own - other).dropna().reset_index()
    shared, sides = gaps["seed"].nunique(), [each["seed"].nunique() for each in (rows, baseline)]
    most = 2 * len(gaps) >= shared * min(len(own) / sides[0], len(other) / sides[1])
    if most and shared >= min(2, *sides):
        return _mean(gaps, lowest=-1), True
    return intervals.unpaired(_mean(rows), _mean(baseline)), False


def _notes(found: Mapping[str, list[Trials]], table: pd.DataFrame) -> list[str]:
    worlds = {name: {each.world for each in runs} for name, runs in found.items()}
    (first, usual), notes = next(iter(worlds.items())), []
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
        notes.append("A paired lead uses only the seeds that the two variants share.")
    if table["lead"].isna().all() and table["variant"].nunique() > 1:
        notes.append("The variants took no test in common.")
    return notes
