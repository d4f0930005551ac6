"""What a run depends on beyond the values of its settings: files, and a researcher's own code."""

import hashlib
from pathlib import Path

from pelican_lib import plugins
from pelican_lib.settings import ExperimentSettings
from pelican_lib.storage import digest


def inputs(settings: ExperimentSettings) -> dict[str, str]:
    """A hash for each setting that names a file, a folder or an object. This imports the object."""
    found = {name: _contents(getattr(settings, name)) for name in settings.FILES}
    for name, own in _own(settings).items():
        found[name] = digest([plugins.fingerprint(plugins.resolve(each, {})) for each in own])
    return {name: value for name, value in found.items() if value}


def in_memory(settings: ExperimentSettings) -> list[str]:
    """The settings whose objects no command can name."""
    return [name for name, own in _own(settings).items() if any(map(plugins.is_in_memory, own))]


def library() -> str:
    """A hash of the library's own source."""
    return digest(*(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))


def _own(settings: ExperimentSettings) -> dict[str, list[str]]:
    values = {name: getattr(settings, name) for name in settings.PLUGINS}
    lists = {name: each if isinstance(each, tuple) else (each,) for name, each in values.items()}
    return {name: own for name, each in lists.items() if (own := [*filter(plugins.is_own, each)])}


def _contents(name: str | None) -> str:
    """Nothing for what is not on disk, such as a model on the hub: the run will say if it lacks."""
    if not name:
        return ""
    path = Path(name).expanduser()
    try:
        files = [*path.glob("*"), *path.glob("model/*")] if path.is_dir() else [path]
        hashes = [_hash(file) for file in sorted(files) if file.is_file()]
    except (OSError, ValueError):
        return ""
    return digest(hashes) if hashes else ""


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
