"""A study is data: an experiment's variants, each a few changed settings, and their seeds.

A record belongs to a variant if it has that variant's settings, so its folder's name means nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import pandas as pd

from pelican_lib import records
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.records import Record
from pelican_lib.settings import ExperimentSettings, suggestion

Scale = Literal["paper", "smaller", "rescored"]


@dataclass(frozen=True)
class Variant:
    """One condition of a study.

    Attributes:
        label: What a table calls it.
        changes: Its settings, as changes to the profile ``full``.
        seeds: How many runs the study plans. They are numbered from 0.
        seeded: The settings that take a run's number.
        slow: Whether a model costs over half a core-hour, so that three seeds are enough.
        scale: ``paper`` only with the paper's own task and model.
        shipped_seed: The run whose model comes with the book, if any.
    """

    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    seeds: int = 1
    seeded: tuple[str, ...] = ("seed",)
    slow: bool = False
    scale: Scale = "smaller"
    shipped_seed: int | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """The runs of one experiment that the book reports.

    Attributes:
        settings: The experiment's class of settings.
        variants: Each variant, by name.
        read: Gives a record's trials, in the form that ``estimates`` describes.
        describe: Says in words at what size some records were made.
        trained: Whether a seed trains a model, so that a verdict needs several.
    """

    settings: type[ExperimentSettings]
    variants: Mapping[str, Variant]
    read: Callable[[Record], pd.DataFrame] | None = None
    describe: Callable[[Sequence[Record]], str] | None = None
    trained: bool = True

    def variant(self, name: str) -> Variant:
        """The variant of that name."""
        if name not in self.variants:
            raise PelicanError(f"There is no variant {name!r}. {suggestion(name, self.variants)}")
        return self.variants[name]

    def settings_for(self, name: str, seed: int = 0) -> Any:
        """The settings of one run."""
        variant = self.variant(name)
        values = {"profile": "full", **variant.changes}
        if seed:
            values |= dict.fromkeys(variant.seeded, seed)
        if "save_model" in self.settings.model_fields:
            values["save_model"] = seed == variant.shipped_seed
        return self.settings(**values)

    def fewest_seeds(self, name: str) -> int:
        """How many of a variant's seeds a verdict needs."""
        if not self.trained:
            return 1
        return 3 if self.variant(name).slow else 5

    def seed_of(self, name: str, record: Record) -> int:
        """A record's number among the runs of a variant."""
        return record.settings[self.variant(name).seeded[0]] or 0

    def runs(self, name: str) -> list[Record]:
        """A variant's records, by seed. One of the user's takes the place of a shipped one."""
        found: list[Record] = []
        taken: set[tuple[int, str]] = set()
        for record in (*records.own(), *records.shipped()):
            if record.experiment != self.settings.EXPERIMENT or not self._fits(name, record):
                continue
            if taken.isdisjoint(covered := self._covered(name, record)):
                taken |= covered
                found.append(record)
        return sorted(found, key=lambda record: self.seed_of(name, record))

    def run(self, name: str) -> Record:
        """The record of a variant's first seed."""
        if not (found := self.runs(name)):
            raise UnavailableError(f"{name!r} has no record. `{self.commands(name)[0]}` makes one.")
        return found[0]

    def table(self, name: str, table: str) -> pd.DataFrame:
        """One table of all a variant's records, with each one's seed as ``replicate``."""
        runs = self.runs(name)
        parts = [record[table].assign(replicate=self.seed_of(name, record)) for record in runs]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    def trials(self, name: str) -> pd.DataFrame:
        """The trials of all a variant's records. The column ``run`` numbers those of ``runs``."""
        return _trials(self, name, tuple(self.runs(name)))

    def commands(self, name: str) -> list[str]:
        """The commands of all a variant's planned runs."""
        seeds = range(self.variant(name).seeds)
        return [_command(self._folder(name, n), self.settings_for(name, n)) for n in seeds]

    def missing(self, name: str) -> list[str]:
        """The commands of a variant's planned runs that have no record yet.

        Args:
            name: The variant.

        Returns:
            One ``pelican run`` command for each seed that is missing, or that lacks an arm.
        """
        return [_command(*run) for run in self.missing_runs(name).items()]

    def missing_runs(self, name: str) -> dict[str, ExperimentSettings]:
        """The settings of the runs that ``missing`` lists, each under a name for its folder."""
        done = {pair for record in self.runs(name) for pair in self._covered(name, record)}
        runs = {}
        for seed in range(self.variant(name).seeds):
            settings, folder = self.settings_for(name, seed), self._folder(name, seed)
            lacking = [part for part in settings.parts() if (seed, part) not in done]
            if len(lacking) == len(settings.parts()):
                runs[folder] = settings
            elif lacking:
                runs[f"{folder}-{lacking[0]}"] = settings.replace(**{settings.PARTS: lacking})
        return runs

    def _folder(self, name: str, seed: int) -> str:
        return f"{self.settings.EXPERIMENT}-{name}-{seed}"

    def _fits(self, name: str, record: Record) -> bool:
        if record.facts.get("inputs") or not record.command:
            return False  # it was made with a user's own file, code or model
        made_with = _stored_settings(self.settings, record)
        planned = _planned_settings(self, name, self.seed_of(name, record))
        return made_with is not None and made_with.essentials() == planned.essentials()

    def _covered(self, name: str, record: Record) -> set[tuple[int, str]]:
        made_with = _stored_settings(self.settings, record)
        assert made_with is not None
        return {(self.seed_of(name, record), part) for part in made_with.parts()}


def pool(
    read: Callable[[Record], pd.DataFrame], runs: Sequence[Record], seeds: Sequence[int] = ()
) -> pd.DataFrame:
    """The trials of some runs in one table. By default a run's replicate is its ``seed``."""
    parts = []
    for number, record in enumerate(runs):
        rows = read(record).assign(run=number)
        if "replicate" not in rows:
            rows["replicate"] = seeds[number] if seeds else record.settings["seed"]
        parts.append(rows)
    return pd.concat(parts, ignore_index=True)


def _command(folder: str, settings: ExperimentSettings) -> str:
    return f"{settings.command()} --out pelican_lib/recorded/{folder}"


@lru_cache(maxsize=1024)
def _planned_settings(study: Study, name: str, seed: int) -> ExperimentSettings:
    return study.settings_for(name, seed)


@lru_cache(maxsize=1024)
def _stored_settings(kind: type[ExperimentSettings], record: Record) -> ExperimentSettings | None:
    try:
        return kind(**record.settings)
    except PelicanError:
        return None


@lru_cache(maxsize=64)
def _trials(study: Study, name: str, runs: tuple[Record, ...]) -> pd.DataFrame:
    if not runs or study.read is None:
        return pd.DataFrame()
    return pool(study.read, runs, [study.seed_of(name, record) for record in runs])
