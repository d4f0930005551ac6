"""Run an experiment for every combination of some settings, a process for each."""

import itertools
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from pelican_lib import identity
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.progress import progress
from pelican_lib.records import check_destination, load_record, record_name
from pelican_lib.reporting.export import write_table
from pelican_lib.settings import parse_assignments

MOST_RUNS = 10_000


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
        runs.setdefault(out / record_name(settings), varied)
    return runs


def is_current(folder: Path) -> bool:
    """Whether the library as it is now made the record there. Its name covers everything else."""
    recorded = (folder / "record.json").exists()
    return recorded and load_record(folder).provenance.get("source") == identity.library()


def run(
    experiment: str,
    values: Mapping[str, str],
    grid: Mapping[str, Sequence[str]],
    out: Path,
    workers: int | None = None,
) -> pd.DataFrame:
    """Record each run in a folder of ``out``, and return their summaries as one table.

    Every run's settings are checked before the first starts. One that fails doesn't stop the rest.
    """
    runs = plan(experiment, values, grid, out)
    check_destination(out)

    waiting = [folder for folder in runs if not is_current(folder)]
    cores = os.cpu_count() or 1
    workers = max(1, min(workers or cores, len(waiting)))
    threads = {"OMP_NUM_THREADS": str(max(1, cores // workers))}

    def attempt(folder: Path) -> str:
        command = [sys.executable, "-m", "pelican_lib", "run", experiment, f"--out={folder}"]
        command += [f"--set={name}={value}" for name, value in {**values, **runs[folder]}.items()]
        process = subprocess.run(
            command, env=threads | os.environ, capture_output=True, text=True, check=False
        )
        cause = process.stderr.strip().rpartition("\n")[2] or f"status {process.returncode}"
        return f"{runs[folder]}: {cause}" if process.returncode else ""

    with ThreadPoolExecutor(workers) as pool:
        endings = progress(pool.map(attempt, waiting), "Runs", total=len(waiting))
        failures = list(filter(None, endings))
    if failures:
        heading = f"{len(failures)} of {len(runs)} runs failed. The others are kept in {out}."
        raise PelicanError("\n".join([heading, *failures]))
    summaries = [catalogue.summary(load_record(folder)) for folder in runs]
    keys = [tuple(varied.values()) for varied in runs.values()]
    table = pd.concat(summaries, keys=keys, names=list(grid))
    write_table(table, out / "summary.csv")
    return table
