"""All that the rest of the library needs to know of an experiment."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import pandas as pd

from pelican_lib.records import Record
from pelican_lib.settings import ExperimentSettings
from pelican_lib.studies.claims import PELICAN_SOUP, Claim
from pelican_lib.studies.study import Study


class Comparable(NamedTuple):
    """A run's trials, laid out for ``compare``.

    Attributes:
        rows: Its trials, with the ``test`` that each belongs to, its place ``x`` on that test's
            axis, and the ``arm`` of the run that took it.
        task: The settings that decide what is asked.
        axis: What ``x`` is.
        chance: The accuracy of a guess, in points.
        world: Names the draw of the task's rules, where they are drawn at random.
    """

    rows: pd.DataFrame
    task: Mapping[str, Any]
    axis: str = ""
    chance: float | None = None
    world: str = ""


class ShippedModel(NamedTuple):
    """A model that comes with the book: its record's folder, what it is, and which of its arms."""

    record: str
    description: str
    arm: str | None = None


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """One thing that ``pelican run`` can run.

    Attributes:
        about: A line for ``pelican run --list``.
        study: The runs that the book reports, and the class of their settings.
        stages_module: The name of the module that has ``run(settings, out)``. It is imported when
            it is needed, since it may load torch. If it has ``sample``, ``pelican check`` tries it.
        summary: Gives a record's main table.
        claims: Its rows of the ledger.
        paper: The authors whom those rows are about.
        comparable: Lays out a record for ``compare``, if it has accuracies.
        models: Its shipped models, by name.
    """

    about: str
    study: Study
    stages_module: str
    summary: Callable[[Record], pd.DataFrame]
    claims: Sequence[Claim] = ()
    paper: str = PELICAN_SOUP
    comparable: Callable[[Record], Comparable] | None = None
    models: Mapping[str, ShippedModel] = field(default_factory=dict)

    @property
    def settings(self) -> type[ExperimentSettings]:
        """The class of its settings."""
        return self.study.settings

    @property
    def stages(self) -> ModuleType:
        """The module of its stages."""
        return importlib.import_module(self.stages_module)


def task_of(record: Record, *names: str) -> dict[str, Any]:
    """These settings of a run, for ``Comparable``. A user's file counts by its content."""
    values = record.settings | record.facts.get("inputs", {})
    return {name: values.get(name) for name in names}
