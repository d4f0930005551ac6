"""Where runs live, how they are named, and writes that a crash can't leave half done."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pelican_lib.errors import PelicanError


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


def plain(value: object) -> object:
    """The ``default`` hook of ``json.dumps`` for NumPy values and paths."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} can't be written as JSON")


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path. What is made there becomes ``target`` if the block ends well.

    An existing file is replaced. An existing folder must be empty.
    """
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise PelicanError(f"Can't write {target}: {error.strerror or error}.") from error
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        elif scratch.exists():
            scratch.unlink()
