"""Errors whose message is meant for the user. The command line prints them without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class PelicanError(Exception):
    """Bad input or an impossible request. The message names the cause."""


class UnavailableError(PelicanError):
    """A data file or a model can't be had here, so a chapter may fall back on its records."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command that meets bad input with one message and status 1."""
    try:
        yield
    except PelicanError as error:
        sys.exit(f"Error: {error}")
