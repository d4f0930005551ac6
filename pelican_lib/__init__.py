"""The library behind *Pelican Soup: the executable book*.

``load`` opens a trained model, ``run`` runs an experiment, ``examine`` tests a model made
elsewhere, and ``compare`` sets runs side by side. Each is imported when it is first used.
"""

import importlib
from typing import Any

_HOMES = {"load": "model", "run": "runs", "examine": "runs", "compare": "comparison"}
__all__ = ["compare", "examine", "load", "run"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.testbed.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
