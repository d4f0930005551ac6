"""Compile a function with Numba, and keep the result on disk where that is possible."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    """A decorator. The function releases the GIL, so threads can share the work."""
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Numba found no folder to write in, as in a read-only installation
        return njit(nogil=True)(function)
