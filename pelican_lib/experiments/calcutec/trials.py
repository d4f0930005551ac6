"""A Calcutec run's outcomes as trials. A task is a unit, and the credit is that with r1, r2."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pelican_lib.calcutec.world import DECIDED_BY
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.experiment import Comparable
from pelican_lib.files.storage import digest
from pelican_lib.records import Record
from pelican_lib.studies import estimates

FORMATS = {"plain": "plain", "chain": "chain of thought"}
_TASK = ["kind", "shape", "task"]
_WORDS = ["format", "kind", "shape"]
_PAPER_TASKS = 5  # of each kind


def tidy(outcomes: pd.DataFrame, world: str = "") -> pd.DataFrame:
    """The trials of an exam's outcomes. ``world`` tells its tasks from those of other worlds."""
    rows = outcomes.astype(dict.fromkeys(_WORDS, "category"))
    test = [*_TASK, "format", "shots"]
    prompt = rows[test].assign(place=rows.groupby(test, observed=True).cumcount())
    return rows.assign(
        credit=rows.get("r1r2"),
        unit=estimates.identify(rows[_TASK], world),
        problem=estimates.identify(prompt, world),
    )


def read(record: Record) -> pd.DataFrame:
    """A run's trials."""
    return tidy(record["outcomes"], world_of(record))


def world_of(record: Record) -> str:
    """A name for a run's rules and tasks."""
    settings = Settings(**record.settings)
    return digest([settings.seed_of("world"), *(getattr(settings, name) for name in DECIDED_BY)])


def comparable(record: Record) -> Comparable:
    """Each format, kind and shape is a test, along the count of shots."""
    rows = read(record).astype(dict.fromkeys(_WORDS, str))
    test = rows["format"].map(FORMATS) + ", " + rows["kind"] + ", " + rows["shape"]
    rows = rows.assign(test=test, x=rows["shots"], arm="")
    return Comparable(rows, {}, "shots", 50, world_of(record))


def select(
    outcomes: pd.DataFrame, format: str, shots: int | Sequence[int], **columns: Any
) -> pd.DataFrame:
    """The trials of one cell: of single, branching-3 tasks, unless told otherwise.

    A column's value may be a list, or ``None`` for all.
    """
    wanted = {"format": format, "shots": shots, "kind": "single", "shape": "branching-3"} | columns
    rows = estimates.where(outcomes, wanted)
    return rows if "problem" in rows else tidy(rows)


def describe(records: Sequence[Record]) -> str:
    """The size of some runs of one variant, or of probes of its models."""
    first = records[0]
    atoms = first.facts.get("atoms") or first.settings["atoms"]
    seeds = f"{len(records)} seeds" if len(records) > 1 else "one seed"
    return f"{atoms} atoms, {first.facts['parameters'] / 1e6:.1f}M parameters and {seeds}"


def paper_margin(first: pd.DataFrame, second: pd.DataFrame | None = None) -> float:
    """The 95% margin of an accuracy, or a lead, from one model and five tasks of each kind.

    That is the size of the paper's evidence. We estimate it from the spread of our own seeds and
    tasks.
    """
    sides = [first] if second is None else [first, second]
    seeds = [100 * side.groupby("replicate")["credit"].mean() for side in sides]
    by_seed = (seeds[0] - sum(seeds[1:])).var()
    if second is not None and first.index.equals(second.index):
        sides = [first.assign(credit=first["credit"] - second["credit"])]
    by_task = sum(map(_variance_of_five_tasks, sides))
    return float(1.96 * np.sqrt(np.nan_to_num(by_seed) + by_task))


def _variance_of_five_tasks(rows: pd.DataFrame) -> float:
    test = ["replicate", "kind", "shape"]
    tasks = (100 * rows["credit"]).groupby([rows[name] for name in (*test, "task")], observed=True)
    noise = (tasks.var() / tasks.size()).mean()  # of our few prompts a task, which isn't the task's
    spread = tasks.mean().groupby(test, observed=True).var().mean() - noise
    return max(spread, 0) / (_PAPER_TASKS * rows["kind"].nunique())
