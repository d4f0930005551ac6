"""Run an experiment for every combination of some settings, a process for each."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, run_queue
from pelican_lib.files.storage import atomic, digest
from pelican_lib.records import Record, identity, load_record
from pelican_lib.records.writing import check_destination
from pelican_lib.reporting.export import write_table
from pelican_lib.settings import ExperimentSettings, parse_assignments

MOST_RUNS = 10_000
ORDER = "pelican-sweep.txt"  # the latest sweep's folders, one a line, from its baseline on
_TABLES = ("summary.csv", "comparison.csv")
_RUN_NAME = re.compile(r"(?P<first>.+-[0-9a-f]{16})(-(?P<repeat>\d+))?")


class Sweep(NamedTuple):
    """The folders of a sweep's runs, from its baseline on, and their summaries as one table."""

    folders: list[Path]
    table: pd.DataFrame


def parse_grid(words: Iterable[str]) -> dict[str, list[str]]:
    """Read ``KEY=A,B`` words. A value that is itself a list goes in brackets: ``[0,4],[0,8]``."""
    grid: dict[str, list[str]] = {}
    for word in words:
        ((name, text),) = parse_assignments([word]).items()
        values = [value.strip() for value in re.findall(r"\s*\[[^]]*\]|[^,]+", text)]
        grid.setdefault(name, []).extend(filter(None, values))
    return grid


def plan(
    experiment: str, values: Mapping[str, str], grid: Mapping[str, Sequence[str]], out: Path
) -> dict[Path, dict[str, str]]:
    """Each run's folder, and the values that it has of the grid."""
    count = math.prod(map(len, grid.values()))
    if not grid or not 0 < count <= MOST_RUNS:
        raise PelicanError(f"A sweep has from 1 to {MOST_RUNS:,} runs, and this has {count:,}.")
    runs: dict[Path, dict[str, str]] = {}
    for point in itertools.product(*grid.values()):
        varied = dict(zip(grid, point, strict=True))
        settings = catalogue.settings_for(experiment, {**values, **varied})
        runs.setdefault(_folder(settings, out), varied)
    return runs


def runs_in(folder: Path) -> list[Path]:
    """The runs in a folder: in the order of its sweep, if it has one, and any others by name.

    A run that a later sweep has repeated is left out.
    """
    found = {path.parent.name: path.parent for path in sorted(folder.glob("*/record.json"))}
    order = (folder / ORDER).read_text("utf-8").split() if (folder / ORDER).is_file() else []
    latest = [name for name in found if _repeat_of(name) not in found]
    return [found[name] for name in dict.fromkeys([*order, *latest]) if name in found]


def is_current(folder: Path, settings: ExperimentSettings) -> bool:
    """Whether running again would make the record there. Its name covers settings and files.

    That can't be known of a researcher's own code, nor of a server's model before it is asked.
    """
    if identity.unknowable(settings) or not (folder / "record.json").exists():
        return False
    record = load_record(folder)
    return (
        record.provenance.get("source") == identity.library()
        and record.facts.get("auto_precision") == identity.auto_precision(settings)
        and _has_current_weights(record)
    )


def run(
    experiment: str,
    values: Mapping[str, str],
    grid: Mapping[str, Sequence[str]],
    out: Path,
    workers: int | None = None,
    slurm: Mapping[str, str] | None = None,
) -> Sweep:
    """Record each run in a folder of ``out``. ``workers`` and ``slurm`` are for the queue.

    Every run's settings are checked before the first starts.
    """
    runs = plan(experiment, values, grid, out)
    _check_tables(out)
    check_destination(out)
    with atomic(out / ORDER) as scratch:
        scratch.write_text("".join(f"{folder.name}\n" for folder in runs), "utf-8")

    jobs = []
    for folder, varied in runs.items():
        settings = catalogue.settings_for(experiment, {**values, **varied})
        if not is_current(folder, settings):
            # By its name, the folder can hold only an outdated record of this very run.
            replace = not identity.unknowable(settings)
            jobs.append(run_queue.Job(str(varied), settings, folder, replace))
    run_queue.run(jobs, workers, slurm)

    summaries = [catalogue.summary(load_record(folder)) for folder in runs]
    keys = [tuple(varied.values()) for varied in runs.values()]
    table = pd.concat(summaries, keys=keys, names=list(grid))
    write_table(table, out / "summary.csv")
    return Sweep(list(runs), table)


def _has_current_weights(record: Record) -> bool:
    """The name of a model on the hub stands for whichever revision was fetched last."""
    if not (revision := record.facts.get("model_revision") or record.facts.get("revision")):
        return True
    from pelican_lib.inference import loading  # it loads torch

    quantised = record.settings.get("llama_cpp")
    return revision.removesuffix(f"-{quantised}") == loading.revision(record.settings["model"])


def _folder(settings: ExperimentSettings, out: Path) -> Path:
    """The same for each sweep, so that a run made again takes the place of the outdated one.

    But a run with own code or a server may be another run by now, so it gets a new folder.
    """
    key = digest(settings.model_dump(mode="json"), identity.inputs(settings))
    name = f"{settings.EXPERIMENT}-{settings.profile}-{key}"
    while identity.unknowable(settings) and (out / name / "record.json").exists():
        name = _repeat_of(name)
    return out / name


def _repeat_of(name: str) -> str:
    """The folder of a run's next repeat: ``NAME-2``, then ``NAME-3``. Empty if no sweep's."""
    if not (parts := _RUN_NAME.fullmatch(name)):
        return ""
    return f"{parts['first']}-{int(parts['repeat'] or 1) + 1}"


def _check_tables(out: Path) -> None:
    """Refuse to write over a table in a folder that no sweep has used."""
    swept = (out / ORDER).exists() or any(out.glob(f"*-{'[0-9a-f]' * 16}/record.json"))
    for path in (out / name for name in _TABLES):
        if path.exists() and not swept:
            raise PelicanError(f"The sweep would replace {path}. Move it, or name another folder.")
