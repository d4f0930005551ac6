"""A run's evidence on disk: ``record.json`` and a compressed CSV file for each table."""

import gzip
import hashlib
import io
import json
import os
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.records import migrations, model_folders
from pelican_lib.records.model_folders import Listing
from pelican_lib.settings import suggestion

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "recorded"


@dataclass(frozen=True)
class Record:
    """One finished run. ``record["outcomes"]`` is its table of that name, as a DataFrame.

    Attributes:
        folder: Where it is stored.
        experiment: The experiment's name.
        command: What repeats the run. It is empty if no command can.
        settings: The value of every setting.
        fingerprint: A hash of the run's data and prompts.
        facts: What the experiment knows about itself: its time, model revision, data checksums,
            checkpoints and counts.
        provenance: The date, commit, package versions and hardware.
        tables: The file and the columns of each table, by its name.
        models: The files that the run wrote in each of its models' folders.

    Example:
        >>> from pelican_lib.records import open_record
        >>> record = open_record("markup-trained-adder")
        >>> record.settings["training_digits"], sorted(record.tables)
        (5, ['hard', 'history', 'outcomes'])
        >>> print(record["outcomes"]["length"].max())
        100
    """

    folder: Path
    experiment: str
    command: str
    settings: dict[str, Any]
    fingerprint: str
    facts: dict[str, Any]
    provenance: dict[str, Any]
    tables: dict[str, dict[str, Any]]
    models: dict[str, Listing] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.folder, self.provenance["created"]))

    @property
    def arms(self) -> list[str]:
        """The names of the models that the run trained, if it trained several."""
        return model_folders.arms(self.settings)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise PelicanError(
                f"{self.folder} has no table {name!r}. {suggestion(name, self.tables)}"
            )
        table = self.tables[name]
        path = self.folder / Path(table["file"]).name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != table["sha256"]:
            raise PelicanError(f"{path} is missing, or was changed after it was recorded.")
        text = table["text_columns"]  # so that "007" and "NA" come back as they were
        return pd.read_csv(
            io.BytesIO(gzip.decompress(content)),
            dtype=dict.fromkeys(text, str),
            keep_default_na=False,
            na_values={column: [""] for column in table["columns"] if column not in text},
        )


def model_folder(record: Record, arm: str | None = None) -> Path:
    """Where a record keeps one of its models: by default the first."""
    return record.folder / model_folders.name_for(record.settings, arm)


def load_record(folder: Path | str) -> Record:
    """Open the record in a run's folder."""
    path = Path(folder) / "record.json"
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        if document["format"] != FORMAT_VERSION:
            raise PelicanError(
                f"{path} has format {document['format']}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade pelican-lib."
            )
        document = migrations.migrate(document)
        return Record(
            Path(folder), **{each.name: document[each.name] for each in fields(Record)[1:]}
        )
    except OSError as error:
        raise PelicanError(f"Can't read the record {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PelicanError(f"{path} is not a record ({type(error).__name__}: {error}).") from error


def shipped() -> tuple[Record, ...]:
    """The book's own records."""
    return _shipped_in(SHIPPED)


def own() -> tuple[Record, ...]:
    """The user's records in the folder ``PELICAN_RECORDS``."""
    if not (name := os.environ.get("PELICAN_RECORDS")):
        return ()
    if not (root := Path(name).expanduser()).is_dir():
        raise PelicanError(f"PELICAN_RECORDS names {name}, which is not a folder.")
    return _records_in(root)


def recorded() -> dict[str, Record]:
    """The shipped records and the user's own, by their folders' names. A shipped name is kept."""
    return {record.folder.name: record for record in (*own(), *shipped())}


def open_record(name_or_folder: str) -> Record:
    """Open a run's record. Nothing that it names is imported or run.

    Args:
        name_or_folder: A run's folder, or else the name of a record that is shipped or lies in
            ``PELICAN_RECORDS``.

    Returns:
        The record. Each table is read when it is asked for.

    Example:
        >>> from pelican_lib.records import open_record
        >>> open_record("markup-rescored").experiment
        'markup-rescored'
    """
    folder = Path(name_or_folder).expanduser()
    if (folder / "record.json").is_file():
        return load_record(folder)
    known, name = recorded(), migrations.RENAMED.get(name_or_folder, name_or_folder)
    if name not in known:
        raise UnavailableError(
            f"{name_or_folder!r} is neither a run's folder nor a record's name. "
            f"{suggestion(name_or_folder, known)}"
        )
    return known[name]


def _records_in(root: Path) -> tuple[Record, ...]:
    return tuple(load_record(path.parent) for path in sorted(root.glob("*/record.json")))


_shipped_in = cache(_records_in)
