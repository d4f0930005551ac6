"""Do two environments read the same values from the shipped records?

``values.py save FILE`` writes this environment's ledger and every record's summary.
``values.py compare FILE`` fails if this environment's differ from those saved.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pelican_lib import records
from pelican_lib.experiments import catalogue

TOLERANCE = 1e-9  # versions may add the same numbers in another order
ABSENT = "(absent)"


def values() -> dict[str, Any]:
    """Every number and text, under a name that says where it stands."""
    command = [sys.executable, "-m", "pelican_lib", "claims", "--json"]
    found = {f"claim {row['id']}": row for row in json.loads(subprocess.check_output(command))}
    for record in records.shipped():
        if record.experiment in catalogue.names():
            table = catalogue.summary(record).to_json(orient="split", double_precision=15)
            found[f"summary {record.folder.name}"] = json.loads(table)
    return dict(leaf for name, value in found.items() for leaf in leaves(name, value))


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, part in value.items():
            yield from leaves(f"{name}/{key}", part)
    else:
        yield name, value


def agree(saved: Any, here: Any) -> bool:
    if isinstance(saved, int | float) and isinstance(here, int | float):
        return math.isclose(saved, here, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return saved == here


def compare(saved: dict[str, Any], here: dict[str, Any]) -> None:
    pairs = {name: (saved.get(name, ABSENT), here.get(name, ABSENT)) for name in saved | here}
    differing = {name: pair for name, pair in pairs.items() if not agree(*pair)}
    for name, (then, now) in differing.items():
        print(f"{name}: {then!r} was saved, and here it is {now!r}")
    if differing:
        sys.exit(f"{len(differing):,} of {len(pairs):,} values differ.")
    print(f"All {len(pairs):,} values agree.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["save", "compare"])
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    if arguments.step == "save":
        arguments.file.write_text(json.dumps(values()))
    else:
        compare(json.loads(arguments.file.read_text()), values())
