"""Find the experiments, and run one by name."""

import importlib
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.files.storage import runs_root
from pelican_lib.records import Record, model_folders
from pelican_lib.records.writing import check_destination, check_vacant, default_folder
from pelican_lib.settings import ExperimentSettings, suggestion


def names() -> list[str]:
    """The experiments' names."""
    return list(_modules())


def find(name: str) -> Experiment:
    """The experiment of that name."""
    if name not in names():
        raise PelicanError(f"There is no experiment {name!r}. {suggestion(name, names())}")
    return importlib.import_module(_modules()[name]).EXPERIMENT


def every() -> dict[str, Experiment]:
    """All the experiments, by name."""
    return {name: find(name) for name in names()}


def settings_for(name: str, values: Mapping[str, Any]) -> Any:
    """An experiment's checked settings."""
    return find(name).settings(**values)


def settings_of(record: Record) -> Any:
    """The settings that a record was made with."""
    return settings_for(record.experiment, record.settings)


def run(settings: ExperimentSettings, out: Path | None = None, *, replace: bool = False) -> Record:
    """Chain the stages of the experiment that these settings belong to."""
    check_out(settings, out, replace=replace)
    if rank():  # the processes of `accelerate launch` train together, and the first keeps `out`
        out = runs_root() / "records" / f"process-{rank()}"
    return find(settings.EXPERIMENT).stages.run(settings, out)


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
    return find(record.experiment).summary(record)


@cache
def _modules() -> dict[str, str]:
    """Each experiment's module. ``markup/t5/experiment.py`` is called ``markup-t5``."""
    root, found = Path(__file__).parent, {}
    for path in [*root.glob("*/**/experiment.py"), *root.glob("*/probes/[!_]*.py")]:
        parts = path.relative_to(root).with_suffix("").parts
        name = "-".join(part for part in parts if part not in ("experiment", "probes"))
        found[name] = ".".join([__package__, *parts])
    return dict(sorted(found.items()))
