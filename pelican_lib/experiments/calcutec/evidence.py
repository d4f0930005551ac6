"""Find the closest recorded setting on which a Calcutec finding can be judged."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.estimates import select
from pelican_lib.reporting.findings import FEWEST_SEEDS, Evidence
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.rules import Rule, decide

Outcomes = Callable[[str], pd.DataFrame | None]
# The value that the rule judges, the control, and perhaps what stands in the way of a verdict.
Measured = tuple[Estimate, str] | tuple[Estimate, str, str]


class NotTestedError(LookupError):
    """A model didn't sit the part of the exam that a finding is about."""


def cells(
    outcomes: pd.DataFrame, format: str, shots: int | list[int], reading: str = "r1r2", **where: Any
) -> pd.DataFrame:
    """``select``, but only if all that is asked for was tested."""
    rows = select(outcomes, format, shots, **where)
    lists = {k: v for k, v in (where | {"shots": shots}).items() if isinstance(v, list)}
    if rows.empty or reading not in rows or any({*v} - {*rows[k]} for k, v in lists.items()):
        raise NotTestedError
    return rows


def closest(
    outcomes: Outcomes,
    settings: Sequence[tuple[str, ...]],
    rule: Rule,
    find: Callable[..., Measured],
) -> Evidence | None:
    """The first of the settings that has enough seeds. Each names the models that ``find`` takes.

    The others go in the note. A stand-in can't decide against a closer setting of too few seeds.
    """
    found: list[tuple[Estimate, Evidence]] = []
    for models in settings:
        with suppress(NotTestedError):
            found.append(_evidence(outcomes, models, find))
    if not found:
        return None
    enough = [i for i, (_, each) in enumerate(found) if (each.seeds or 0) >= FEWEST_SEEDS]
    value, best = found.pop(place := min(enough, default=0))
    if {decide(rule, x).holds for x, _ in [*found[:place], (value, best)]} >= {True, False}:
        best = replace(best, obstacle="A closer setting, with too few seeds, points the other way")
    return replace(best, note=" ".join(f"With {each.setting}: {x}." for x, each in found))


def _evidence(
    outcomes: Outcomes, models: tuple[str, ...], find: Callable[..., Measured]
) -> tuple[Estimate, Evidence]:
    """Only the worlds that all the models have count."""
    found = {name: table for name in models if (table := outcomes(name)) is not None}
    if len(found) < len(models):
        raise NotTestedError
    worlds = set.intersection(*({*table["world"]} for table in found.values()))
    shared = [table[table["world"].isin(worlds)] for table in found.values()]
    value, control, *obstacles = find(*shared)
    records = [r for name in models for r in study.runs(name) if study.world_seed(r) in worlds]
    first, seeds = records[0], min(table["replicate"].nunique() for table in shared)
    setting = describe(first.settings["atoms"], first.facts["parameters"], seeds, len(worlds))
    obstacle = "".join(obstacles)
    return value, Evidence(value, records, setting, control, seeds=seeds, obstacle=obstacle)


def describe(atoms: int, parameters: int, seeds: int, worlds: int) -> str:
    """A setting, as the ledger names it."""
    return (
        f"{atoms} atoms, {parameters / 1e6:.1f}M parameters and "
        + (f"{seeds} seeds" if seeds > 1 else "one seed")
        + ", each with its own knowledge base" * (worlds > 1)
    )
