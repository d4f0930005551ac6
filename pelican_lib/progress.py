"""Progress bars for people who are watching, and none in logs or in the rendered book."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> "tqdm[Any]":
    """A tqdm bar in a terminal or a live notebook, unless ``PELICAN_QUIET`` is set."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    hidden = not watched or bool(os.environ.get("PELICAN_QUIET"))
    return tqdm(items, desc=label, disable=hidden, leave=False, mininterval=1, **options)
