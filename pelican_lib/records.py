"""A run's evidence on disk: ``record.json`` and a compressed CSV file for each table."""

import gzip
import hashlib
import io
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from pelican_lib import identity
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.provenance import provenance
from pelican_lib.settings import ExperimentSettings, suggestion
from pelican_lib.storage import atomic, digest, plain, runs_root

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "recorded"
SUCCESSORS = {"calcutec-paper-world": "calcutec-study"}  # a released name, and its record now


@dataclass(frozen=True)
class Record:
    """One finished run. ``record["outcomes"]`` is its table of that name.

    ``fingerprint`` is a hash of the run's data and prompts. ``facts`` holds what the experiment
    knows about itself: its time, model revision, data checksums, checkpoints and counts.
    ``command`` is empty if no command can repeat the run.
    """

    folder: Path
    experiment: str
    command: str
    settings: dict[str, Any]
    fingerprint: str
    facts: dict[str, Any]
    provenance: dict[str, Any]
    tables: dict[str, dict[str, Any]]

    @property
    def arms(self) -> list[str]:
        """The names of the models that the run trained, if it trained several."""
        return self.settings.get("arms") or self.settings.get("variants") or []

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
    """A record's first model is in ``model``, and any other in ``model-ARM``."""
    return record.folder / ("model" if arm in (None, *record.arms[:1]) else f"model-{arm}")


def commands(records: Iterable[Record]) -> str:
    """One shell line that makes all of these records."""
    return " && ".join(dict.fromkeys(record.command for record in records if record.command))


def record_name(settings: ExperimentSettings, own: Mapping[str, str] | None = None) -> str:
    """A folder's name that only these settings have, with the files and the code that they name."""
    values = settings.model_dump(mode="json")
    inputs = identity.inputs(settings) | dict(own or {})
    return f"{settings.EXPERIMENT}-{settings.profile}-{digest(values, inputs)}"


def default_folder(settings: ExperimentSettings, own: Mapping[str, str] | None = None) -> Path:
    """Where a run with these settings is recorded unless the user names a folder."""
    return runs_root() / "records" / record_name(settings, own)


def save_record(
    settings: ExperimentSettings,
    tables: Mapping[str, pd.DataFrame],
    *,
    fingerprint: str,
    facts: Mapping[str, Any],
    out: Path | None = None,
    own: Mapping[str, str] | None = None,
) -> Record:
    """Record an experiment's run in ``out``, or under ``PELICAN_RUNS``.

    ``own`` has a hash of each thing, such as a corpus, that was used in place of the settings' own.
    """
    more: dict[str, Any] = {}
    if inputs := identity.inputs(settings) | dict(own or {}):
        more["inputs"] = inputs
    if given := [*identity.in_memory(settings), *(own or {})]:
        more["no_command"] = f"No command can repeat this run: Python gave it its {given[0]}."
    return write_record(
        out or default_folder(settings, own),
        tables,
        experiment=settings.EXPERIMENT,
        command="" if given else settings.command(),
        settings=settings.model_dump(mode="json"),
        fingerprint=fingerprint,
        facts=dict(facts) | more,
    )


def check_vacant(folder: Path, settings: ExperimentSettings) -> None:
    """Refuse a folder that holds the record of any other run."""
    if not (folder / "record.json").exists():
        return
    held, now = load_record(folder), settings.model_dump(mode="json")
    before, inputs = held.facts.get("inputs", {}), identity.inputs(settings)
    try:
        then = settings.stored(held.settings).model_dump(mode="json")
    except PelicanError:
        then = {}
    changed = [name for name in now if then.get(name) != now[name]]
    changed += [name for name in before | inputs if before.get(name) != inputs.get(name)]
    if held.experiment != settings.EXPERIMENT:
        changed = ["experiment"]
    if changed:
        raise PelicanError(
            f"{folder} holds the record of another run, which differs in its {changed[0]!r}. "
            "Name another folder, or pass --replace."
        )


def write_record(folder: Path, tables: Mapping[str, pd.DataFrame], **entries: Any) -> Record:
    """Write a record whole. ``entries`` are the remaining fields of ``Record``.

    Tables are named by their content and ``record.json`` is replaced last, so a crash leaves the
    folder's earlier record readable.
    """
    check_destination(folder)
    with FileLock(folder / ".lock"):
        try:
            earlier = load_record(folder).tables
        except PelicanError:
            earlier = {}
        index = {name: _write_table(folder, name, table) for name, table in tables.items()}
        document = {"format": FORMAT_VERSION, **entries, "provenance": provenance()}
        with atomic(folder / "record.json") as scratch:
            text = json.dumps(document | {"tables": index}, indent=1, default=plain)
            scratch.write_text(text + "\n", encoding="utf-8")
        for file in {t["file"] for t in earlier.values()} - {t["file"] for t in index.values()}:
            (folder / Path(file).name).unlink(missing_ok=True)
        return load_record(folder)


def check_destination(folder: Path) -> None:
    """Make the folder, so that a path that can't take a record fails before the work is done."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".lock").touch()
    except OSError as error:
        advice = " Set PELICAN_RUNS to another folder." if runs_root() in folder.parents else ""
        raise PelicanError(f"Can't record in {folder}: {error.strerror}.{advice}") from error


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
        return Record(Path(folder), **{f.name: document[f.name] for f in fields(Record)[1:]})
    except OSError as error:
        raise PelicanError(f"Can't read the record {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise PelicanError(f"{path} is not a record ({type(error).__name__}: {error}).") from error


def recorded(prefix: str = "") -> dict[str, Record]:
    """The records whose folder names start with ``prefix``, by name.

    These are the shipped ones, and those in the folder ``PELICAN_RECORDS``, which take the place
    of any with the same name.
    """
    roots = [SHIPPED]
    if own := os.environ.get("PELICAN_RECORDS"):
        roots.append(Path(own).expanduser())
        if not roots[-1].is_dir():
            raise PelicanError(f"PELICAN_RECORDS names {own}, which is not a folder.")
    found = {p.parent.name: p.parent for root in roots for p in root.glob(f"{prefix}*/record.json")}
    return {name: load_record(found[name]) for name in sorted(found)}


def find_record(name: str) -> Record | None:
    """The record of that name among ``recorded()``, if that run has been made."""
    name = SUCCESSORS.get(name, name)
    return recorded(name).get(name)


def open_record(name_or_folder: str) -> Record:
    """The record in that folder if there is one, or else the one of that name."""
    folder = Path(name_or_folder).expanduser()
    if (folder / "record.json").is_file():
        return load_record(folder)
    known, name = recorded(), SUCCESSORS.get(name_or_folder, name_or_folder)
    if name not in known:
        raise UnavailableError(
            f"{name_or_folder!r} is neither a run's folder nor a record's name. "
            f"{suggestion(name_or_folder, known)}"
        )
    return known[name]


def _write_table(folder: Path, name: str, table: pd.DataFrame) -> dict[str, Any]:
    csv = table.to_csv(index=False, lineterminator="\r\n")  # with this ending a lone \r is quoted
    content = gzip.compress(csv.encode(), mtime=0)
    checksum = hashlib.sha256(content).hexdigest()
    file = f"{name}.{checksum[:8]}.csv.gz"
    with atomic(folder / file) as scratch:
        scratch.write_bytes(content)
    text = [c for c in table if pd.api.types.infer_dtype(table[c].astype(object)) == "string"]
    return {"file": file, "sha256": checksum, "columns": list(table), "text_columns": text}
