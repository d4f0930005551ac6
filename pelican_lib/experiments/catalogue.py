"""Find the experiments, and run one by name."""

import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from pelican_lib import experiments
from pelican_lib.errors import PelicanError
from pelican_lib.records import Record, check_destination
from pelican_lib.settings import ExperimentSettings, suggestion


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


def run(settings: ExperimentSettings, out: Path | None = None) -> Record:
    """Chain the stages of the experiment that these settings belong to."""
    if out:
        check_destination(out)
    return part(settings.EXPERIMENT, "stages").run(settings, out)
