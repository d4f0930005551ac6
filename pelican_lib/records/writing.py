"""Write a run's record: where it goes, what it may replace, and a write that can't half happen."""

import gzip
import hashlib
import json
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from pelican_lib.errors import PelicanError
from pelican_lib.files import storage
from pelican_lib.files.storage import atomic, digest, plain, runs_root
from pelican_lib.records import (
    FORMAT_VERSION,
    Record,
    identity,
    load_record,
    model_folders,
)
from pelican_lib.records.model_folders import Listing
from pelican_lib.records.provenance import provenance
from pelican_lib.settings import ExperimentSettings

LOCK = ".record.lock"
ModelWriter = Callable[[Path, Mapping[str, Any]], None]
"""Makes a model's folder at a path, given the entries of its record."""


def record_name(settings: ExperimentSettings, own: Mapping[str, str] | None = None) -> str:
    """A folder's name that only this run has. With a researcher's own code, each name is new."""
    values = settings.model_dump(mode="json")
    inputs = identity.inputs(settings) | dict(own or {})
    unknown = uuid.uuid4().hex if identity.own_code(settings) else None
    key = digest(values, inputs, identity.auto_precision(settings), unknown)
    return f"{settings.EXPERIMENT}-{settings.profile}-{key}"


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
    models: Mapping[Any, ModelWriter] | None = None,
) -> Record:
    """Record an experiment's run in ``out``, or under ``PELICAN_RUNS``.

    ``own`` has a hash of each thing, such as a corpus, that was used in place of the settings' own.
    ``models`` has a writer for each arm, or under ``None`` for the only one.
    """
    values = settings.model_dump(mode="json")
    writers = {model_folders.name_for(values, arm): write for arm, write in (models or {}).items()}
    more: dict[str, Any] = {}
    if precision := identity.auto_precision(settings):
        more["auto_precision"] = precision
    if inputs := identity.inputs(settings) | dict(own or {}):
        more["inputs"] = inputs
    if given := [*identity.in_memory(settings), *(own or {})]:
        more["no_command"] = f"No command can repeat this run: Python gave it its {given[0]}."
    return write_record(
        out or default_folder(settings, own),
        tables,
        writers if values.get("save_model") else None,
        experiment=settings.EXPERIMENT,
        command="" if given else settings.command(),
        settings=values,
        fingerprint=fingerprint,
        facts=dict(facts) | more,
    )


def check_vacant(folder: Path, settings: ExperimentSettings) -> None:
    """Refuse a folder that holds the record of what is, or may be, another run."""
    if not (folder / "record.json").exists():
        return
    held, now = load_record(folder), settings.model_dump(mode="json")
    before, inputs = held.facts.get("inputs", {}), identity.inputs(settings)
    try:
        then = type(settings)(**held.settings).model_dump(mode="json")
    except PelicanError:
        then = {}
    changed = [name for name in now if then.get(name) != now[name]]
    changed += [name for name in before | inputs if before.get(name) != inputs.get(name)]
    if held.facts.get("auto_precision") not in (None, identity.auto_precision(settings)):
        changed.append("precision")
    if held.experiment != settings.EXPERIMENT:
        changed = ["experiment"]
    if changed:
        raise PelicanError(
            f"{folder} holds the record of another run, which differs in its {changed[0]!r}. "
            "Name another folder, or pass --replace."
        )
    if unknown := identity.unknowable(settings):
        raise PelicanError(
            f"{folder} holds a record made with your own {unknown[0]!r}, which may have changed "
            "since. Name another folder, or pass --replace."
        )


def write_record(
    folder: Path,
    tables: Mapping[str, pd.DataFrame],
    models: Mapping[str, ModelWriter] | None = None,
    **entries: Any,
) -> Record:
    """Write a record whole. ``entries`` are the remaining fields of ``Record``.

    Tables are named by their content, and models are made under other names. The earlier models
    leave before ``record.json`` is replaced, and the new ones arrive after. So a failure leaves the
    earlier record whole, and no crash can leave a record beside another run's model.
    """
    check_destination(folder, models or ())
    with FileLock(folder / LOCK), ExitStack() as stack:
        earlier = _held(folder)
        index = {name: _write_table(folder, name, table) for name, table in tables.items()}
        staged = {}
        for name, write in (models or {}).items():
            staged[name] = stack.enter_context(storage.scratch_beside(folder / name))
            write(staged[name], entries)
        listings = {name: model_folders.listing(path) for name, path in staged.items()}
        document = {"format": FORMAT_VERSION, **entries, "provenance": provenance()}
        text = json.dumps(document | {"tables": index, "models": listings}, indent=1, default=plain)

        ours = _replaceable(folder, earlier, staged)
        # A rerun usually has the same model, which may still be open.
        outdated = [n for n in ours if model_folders.listing(folder / n) != listings.get(n)]
        with (
            storage.removing(folder / name for name in outdated),
            atomic(folder / "record.json") as scratch,
        ):
            scratch.write_text(text + "\n", encoding="utf-8")
        for name, path in staged.items():
            if name in outdated or name not in ours:
                storage.put_in_place(path, folder / name)
        if earlier:
            _remove_tables(earlier, keep={table["file"] for table in index.values()})
        return load_record(folder)


def check_destination(folder: Path, models: Iterable[str] = ()) -> None:
    """Make the folder, so that a path that can't take a record fails before the work is done.

    ``models`` names the folders that the run will write in it.
    """
    try:
        earlier = _held(folder)
        for name in models:
            written = earlier.models.get(name, {}) if earlier else {}
            if path := model_folders.foreign(folder / name, written):
                raise PelicanError(
                    f"The run would replace {folder / name}, but no run wrote {path}, or it was "
                    "changed since. Move that away, or name another folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / LOCK).touch()
    except OSError as error:
        advice = " Set PELICAN_RUNS to another folder." if runs_root() in folder.parents else ""
        raise PelicanError(f"Can't record in {folder}: {error.strerror}.{advice}") from error


def _held(folder: Path) -> Record | None:
    """The folder's record. A ``record.json`` that is none is refused, as it may be the user's."""
    return load_record(folder) if (folder / "record.json").exists() else None


def _replaceable(folder: Path, earlier: Record | None, new: Iterable[str]) -> list[str]:
    """The models' folders, old or new, that hold nothing but what the earlier run wrote."""
    written: dict[str, Listing] = {name: {} for name in new}
    written |= earlier.models if earlier else {}
    return [
        path.name
        for path in folder.iterdir()
        if path.name in written and not model_folders.foreign(path, written[path.name])
    ]


def _remove_tables(record: Record, keep: set[str]) -> None:
    for table in record.tables.values():
        path = record.folder / Path(table["file"]).name
        if path.name not in keep and path.is_file() and storage.checksum(path) == table["sha256"]:
            path.unlink()


def _write_table(folder: Path, name: str, table: pd.DataFrame) -> dict[str, Any]:
    csv = table.to_csv(index=False, lineterminator="\r\n")  # with this ending a lone \r is quoted
    content = gzip.compress(csv.encode(), mtime=0)
    checksum = hashlib.sha256(content).hexdigest()
    file = f"{name}.{checksum[:8]}.csv.gz"
    with atomic(folder / file) as scratch:
        scratch.write_bytes(content)
    text = [c for c in table if pd.api.types.infer_dtype(table[c].astype(object)) == "string"]
    return {"file": file, "sha256": checksum, "columns": list(table), "text_columns": text}
