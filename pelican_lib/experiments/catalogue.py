"""Find the experiments, and run one by name."""

import importlib
import os
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from pelican_lib import experiments, model_folders
from pelican_lib.errors import PelicanError
from pelican_lib.records import Record, check_destination, check_vacant, default_folder
from pelican_lib.settings import ExperimentSettings, suggestion
from pelican_lib.storage import runs_root


def names() -> list[str]:
    """The experiments' names."""
    modules = pkgutil.iter_modules(experiments.__path__)
    return sorted(module.name.replace("_", "-") for module in modules if module.ispkg)


def part(name: str, module: str = "") -> ModuleType:
    """An experiment's package, or one module of it."""
    if name not in names():
        raise PelicanError(f"There is no experiment {name!r}. {suggestion(name, names())}")
    path = f"{experiments.__name__}.{name.replace('-', '_')}.{module}"
    return importlib.import_module(path.rstrip("."))


def summaries() -> dict[str, str]:
    """A line about each experiment."""
    return {name: str(part(name).__doc__).splitlines()[0] for name in names()}


def settings_for(name: str, values: Mapping[str, Any]) -> ExperimentSettings:
    """An experiment's checked settings."""
    return part(name, "settings").Settings(**values)


def run(settings: ExperimentSettings, out: Path | None = None, *, replace: bool = False) -> Record:
    """Chain the stages of the experiment that these settings belong to."""
    check_out(settings, out, replace=replace)
    if rank():  # the processes of `accelerate launch` train together, and the first keeps `out`
        out = runs_root() / "records" / f"process-{rank()}"
    return part(settings.EXPERIMENT, "stages").run(settings, out)


def check_out(settings: ExperimentSettings, out: Path | None, *, replace: bool = False) -> None:
    """Refuse, before any work, a folder in which this run would destroy something.

    ``replace`` gives up another run's record, but never a file that no run wrote.
    """
    if out and not replace:
        check_vacant(out, settings)
    folder = out or default_folder(settings)
    if rank() or not (out or folder.exists()):
        check_destination(runs_root() / "records")
    else:
        check_destination(folder, model_folders.names(settings.model_dump(mode="json")))


def rank() -> int:
    """This process's number among those that ``accelerate launch`` started, or else 0."""
    return int(os.environ.get("RANK", 0))


def summary(record: Record) -> pd.DataFrame:
    """The main table of any experiment's record."""
    if record.experiment not in names():
        tables = ", ".join(record.tables) or "none"
        raise PelicanError(f"{record.folder} has no summary. Name one of its tables: {tables}.")
    return part(record.experiment, "figures").summary(record)
