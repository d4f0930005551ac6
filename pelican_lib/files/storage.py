"""Where runs live, how they are named, and writes that a crash can't leave half done."""

import glob
import hashlib
import json
import os
import platform
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from pelican_lib.errors import PelicanError

_HOST = hashlib.sha256(platform.node().encode()).hexdigest()[:8]


def runs_root() -> Path:
    """The folder of checkpoints, caches and records: ``PELICAN_RUNS``, or ``runs`` here."""
    return Path(os.environ.get("PELICAN_RUNS") or "runs").expanduser().resolve()


def digest(*parts: object) -> str:
    """A short hash of arrays, bytes and JSON values that is the same on every machine."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            data = f"{part.dtype.str}{part.shape}".encode() + part.tobytes()
        elif isinstance(part, bytes):
            data = part
        else:
            data = json.dumps(part, sort_keys=True, default=plain).encode()
        total.update(hashlib.sha256(data).digest())
    return total.hexdigest()[:16]


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def plain(value: object) -> object:
    """The ``default`` hook of ``json.dumps`` for NumPy values and paths."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} can't be written as JSON")


@contextmanager
def writing(target: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn a failure to write into a message. ``also`` are a library's own kinds of failure."""
    failures: tuple[type[Exception], ...] = (OSError, *also)
    try:
        yield
    except failures as error:
        cause = getattr(error, "strerror", None) or error
        advice = " Set PELICAN_RUNS to another folder." if runs_root() in target.parents else ""
        raise PelicanError(f"Can't write {target}: {cause}.{advice}") from error


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path. What is made there becomes ``target`` if the block ends well.

    An existing file is replaced. An existing folder must be empty.
    """
    with scratch_beside(target) as scratch:
        yield scratch
        put_in_place(scratch, target)


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """Yield an unused path in ``target``'s folder, and remove whatever is left there at the end."""
    owner = f"{_HOST}-{os.getpid()}"
    scratch = target.with_name(f".{target.name}.{owner}-{uuid.uuid4().hex[:8]}.part")
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target)
        try:
            yield scratch
        finally:
            _remove(scratch)


def put_in_place(scratch: Path, target: Path) -> None:
    """Give a finished file or folder its name."""
    _give_usual_mode(scratch)
    scratch.replace(target)


@contextmanager
def removing(folders: Iterable[Path]) -> Iterator[None]:
    """Remove all of these folders if the block ends well, and otherwise none.

    Each is first moved aside, whole. Windows refuses that while any file in it is open.
    """
    with ExitStack() as scratches, ExitStack() as undo:
        for folder in folders:
            aside = scratches.enter_context(scratch_beside(folder))
            folder.replace(aside)
            undo.callback(aside.replace, folder)
        yield
        undo.pop_all()


def _remove_abandoned(target: Path) -> None:
    """Delete what a killed process of this machine had written towards the same target."""
    prefix = f".{target.name}.{_HOST}-"
    for path in target.parent.glob(f"{glob.escape(prefix)}*.part"):
        process = path.name.removeprefix(prefix).partition("-")[0]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            _remove(path)


def _give_usual_mode(path: Path) -> None:
    """safetensors writes files that only their owner can read."""
    for weights in path.rglob("*.safetensors") if path.is_dir() else [path]:
        if ".safetensors" in weights.name:
            with suppress(OSError):  # some mounted drives have no modes
                weights.chmod(weights.parent.stat().st_mode & 0o666)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
