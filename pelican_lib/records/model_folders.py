"""The folders in which a record keeps its models. A run replaces only files that a run wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pelican_lib.files.storage import checksum

Listing = Mapping[str, str | None]
"""The name of each file in one folder, and its SHA-256 if that is known."""


def arms(settings: Mapping[str, Any]) -> list[str]:
    """The names of the models that a run trains, if it trains several."""
    return settings.get("arms") or settings.get("variants") or []


def name_for(settings: Mapping[str, Any], arm: str | None = None) -> str:
    """A run's first model is in ``model``, and any other in ``model-ARM``."""
    return "model" if arm in (None, *arms(settings)[:1]) else f"model-{arm}"


def names(settings: Mapping[str, Any]) -> list[str]:
    """The folders that a run with these settings writes."""
    if not settings.get("save_model"):
        return []
    return [name_for(settings, arm) for arm in arms(settings)] or ["model"]


def listing(folder: Path) -> Listing:
    """What a folder of files holds now."""
    return {path.name: checksum(path) for path in sorted(folder.iterdir())}


def foreign(folder: Path, written: Listing) -> Path | None:
    """The first thing there that the run didn't write, or that was changed since."""
    if folder.is_symlink() or folder.is_file():
        return folder
    for path in sorted(folder.iterdir()) if folder.exists() else ():
        if path.name not in written or not path.is_file():
            return path
        if written[path.name] not in (None, checksum(path)):
            return path
    return None
