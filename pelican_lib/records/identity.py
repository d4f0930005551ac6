"""What a run depends on beyond the values of its settings: files, code and the precision."""

import importlib
from collections.abc import Collection
from pathlib import Path

from pelican_lib.files.storage import checksum, digest
from pelican_lib.settings import ExperimentSettings, plugins
from pelican_lib.settings.hardware import HardwareSettings

_ROOT = Path(__file__).parents[1]


def inputs(settings: ExperimentSettings) -> dict[str, str]:
    """A hash for each setting that names a file, a folder or an object. This imports the object."""
    found = {name: _contents(getattr(settings, name)) for name in settings.FILES}
    for name, own in own_code(settings).items():
        found[name] = digest([plugins.label(each) for each in own])
    return {name: value for name, value in found.items() if value}


def own_code(settings: ExperimentSettings) -> dict[str, list[str]]:
    """The settings that name a researcher's objects, and those names.

    Such code can read any file, module or variable. So two runs with it are never the same run.
    """
    values = {name: getattr(settings, name) for name in settings.PLUGINS}
    lists = {name: each if isinstance(each, tuple) else (each,) for name, each in values.items()}
    return {name: own for name, each in lists.items() if (own := [*filter(plugins.is_own, each)])}


def unknowable(settings: ExperimentSettings) -> list[str]:
    """The settings that may stand for something else by now: own code, and a server's address."""
    return [*own_code(settings), *(["server"] if getattr(settings, "server", "") else [])]


def in_memory(settings: ExperimentSettings) -> list[str]:
    """The settings whose objects no command can name."""
    return [name for name, own in own_code(settings).items() if any(map(plugins.is_in_memory, own))]


def auto_precision(settings: ExperimentSettings) -> str | None:
    """What ``precision=auto`` means on this machine, if the settings leave the choice to it."""
    if not isinstance(settings, HardwareSettings) or settings.precision != "auto":
        return None
    # By name, because it loads torch, which those who only read records must not need.
    return importlib.import_module("pelican_lib.hardware").auto_precision(settings.device)


def library(without: Collection[str] = ()) -> str:
    """A hash of the library's Python and C++, but for any folders and files of these names.

    After an edit, a live process may be running the old code or the new, so both count.
    """
    then, now = (
        {path.as_posix(): sha for path, sha in sources.items() if not {*path.parts} & {*without}}
        for sources in (_SOURCES_AT_START, _sources())
    )
    return digest(then, now)


def _sources() -> dict[Path, str]:
    paths = (path for path in _ROOT.rglob("*") if path.suffix in (".py", ".cpp", ".hpp"))
    return {path.relative_to(_ROOT): checksum(path) for path in paths if path.is_file()}


def _contents(name: str | None) -> str:
    """Nothing for what is not on disk, such as a model on the hub: the run will say if it lacks."""
    if not name:
        return ""
    path = Path(name).expanduser()
    try:
        files = [*path.glob("*"), *path.glob("model/*")] if path.is_dir() else [path]
        hashes = [checksum(file) for file in sorted(files) if file.is_file()]
    except (OSError, ValueError):
        return ""
    return digest(hashes) if hashes else ""


_SOURCES_AT_START = _sources()
