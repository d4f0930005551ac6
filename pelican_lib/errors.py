"""Errors whose message is meant for the user. The command line prints them without a traceback."""


class PelicanError(Exception):
    """Bad input or an impossible request. The message names the cause."""


class UnavailableError(PelicanError):
    """A data file or a model can't be had here, so a chapter may fall back on its records."""
