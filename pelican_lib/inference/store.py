"""Finished results on disk, so that an interrupted run repeats none of them."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest, runs_root

FORMAT_VERSION = 2  # raise it when the same request would get another result


class Store:
    """JSON values by key, in one SQLite file for each ``identity``: all that makes a model itself.

    Several threads and processes may share a file. With no identity, nothing is kept.
    """

    def __init__(self, identity: Mapping[str, Any] | None) -> None:
        name = f"{digest(FORMAT_VERSION, identity)}.sqlite"
        self.path = runs_root() / "inference" / name if identity else None

    def find(self, keys: Sequence[str]) -> dict[str, Any]:
        """The values of those keys that have one."""
        with self._open() as database:
            rows = database.execute(
                "SELECT key, value FROM results WHERE key IN (SELECT value FROM json_each(?))",
                [json.dumps(list(keys))],
            )
            return {key: json.loads(value) for key, value in rows}

    def keep(self, values: Mapping[str, Any]) -> None:
        """Write all of these, or none if the process dies."""
        with self._open() as database:
            rows = [(key, json.dumps(value)) for key, value in values.items()]
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if self.path:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path or ":memory:", timeout=60)) as database:
                database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value)")
                with database:
                    yield database
        except (OSError, sqlite3.Error) as error:
            raise PelicanError(
                f"Can't use the cache of results {self.path}: {error}. "
                "Delete it, or set PELICAN_RUNS to another folder."
            ) from error
