"""Errors whose message is meant for the user. The command line prints them without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class PelicanError(Exception):
    """Bad input or an impossible request. The message names the cause.

    Example:
        >>> import pelican_lib as pelican
        >>> from pelican_lib.errors import PelicanError
        >>> try:
        ...     pelican.run("calcutec", sed=1)
        ... except PelicanError as error:
        ...     print(error)
        There is no setting 'sed'. Did you mean 'seed'?
    """


class UnavailableError(PelicanError):
    """A data file, a record or a model can't be had here. It is a kind of ``PelicanError``.

    Example:
        >>> from pelican_lib.errors import UnavailableError
        >>> from pelican_lib.records import open_record
        >>> try:
        ...     open_record("theroy")
        ... except UnavailableError as error:
        ...     print(error)
        'theroy' is neither ... Did you mean 'theory'?
    """


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End a command that meets bad input with one message and status 1."""
    try:
        yield
    except PelicanError as error:
        sys.exit(f"Error: {error}")
