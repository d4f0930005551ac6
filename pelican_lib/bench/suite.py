"""Run benchmarks by name, and record them."""

import importlib
from pathlib import Path
from typing import Any

from pelican_lib.bench.result import Measurement, middle_round
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import runs_root
from pelican_lib.records.writing import check_destination, write_record
from pelican_lib.settings import suggestion

NAMES = ("corpus", "scoring", "generation", "step", "training")
BY_NAME = ("playground",)  # it needs a browser


def run(name: str | None = None, out: Path | None = None, rounds: int = 1) -> list[dict[str, Any]]:
    """Measure one benchmark, or all. Each is recorded in ``out``, in a folder ``bench-NAME``.

    Every side runs once in each of the ``rounds``, so that a slow spell doesn't fall on one alone.
    """
    if name is not None and name not in (known := NAMES + BY_NAME):
        raise PelicanError(f"There is no benchmark {name!r}. {suggestion(name, known)}")
    if rounds < 1:
        raise PelicanError(f"A benchmark needs at least one round, not {rounds}.")
    root = out or runs_root() / "records"
    return [_run_one(each, root, rounds) for each in ([name] if name else NAMES)]


def describe(rows: list[dict[str, Any]]) -> str:
    """The results, a line each."""
    return "\n".join(
        "{name}: {ours:.4g} {unit}; {peer_name}: {peer:.4g}; ratio {ratio:.1f}".format(**row)
        for row in rows
    )


def _run_one(name: str, root: Path, rounds: int) -> dict[str, Any]:
    folder = root / f"bench-{name}"
    check_destination(folder)
    result = middle_round([_measure(name) for _ in range(rounds)])
    row = {
        "name": name,
        "ours": result.ours,
        "peer": result.peer,
        "peer_name": result.peer_name,
        "unit": result.unit,
        "ratio": result.peer / result.ours,
    }
    write_record(
        folder,
        result.tables,
        experiment="bench",
        command=f"pelican bench {name}" + (f" --rounds {rounds}" if rounds > 1 else ""),
        settings={},
        fingerprint=result.fingerprint,
        facts=row | result.facts,
    )
    return row


def _measure(name: str) -> Measurement:
    return importlib.import_module(f"{__package__}.{name}").measure()
