"""Read a user's file. This is the one place where its bytes become text."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from pelican_lib.errors import PelicanError

ASSUMED = "windows-1252"


class Text(NamedTuple):
    """A file's text with plain line breaks. ``notes`` names an encoding that was only assumed."""

    text: str
    notes: tuple[str, ...] = ()


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, unless it has none or over ``limit`` bytes."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise PelicanError(f"Can't read {path}: {error.strerror}.") from error
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        raise PelicanError(f"{path} is empty.")
    if len(content) > limit:
        raise PelicanError(f"{path} is over the limit of {limit / 10**6:g} MB.")
    return content


def decode(path: Path, content: bytes, encoding: str | None = None) -> Text:
    """Unicode is read as Unicode, and anything else as ``encoding``. Nothing is guessed."""
    from bs4.dammit import UnicodeDammit  # a bare GPU server may lack it

    named = _codec(encoding or ASSUMED)
    # ASCII bytes pass for UTF-8, though they may be UTF-16 or ISO-2022.
    allowed = [named] if encoding and content.isascii() else ["utf-8", named]
    found = UnicodeDammit(content, user_encodings=allowed)
    used = _codec(found.original_encoding or "ascii")
    if found.contains_replacement_characters or not (used == named or used.startswith("utf")):
        raise PelicanError(
            f"{path} is neither Unicode nor {encoding or ASSUMED}. Name its encoding with "
            "--encoding, or save it as UTF-8."
        )
    text = plain_newlines((found.unicode_markup or "").lstrip("\ufeff"))
    if "\0" in text:
        raise PelicanError(f"{path} is not a text file. Save it as UTF-8, or give --encoding.")
    if not text.strip():
        raise PelicanError(f"{path} is empty.")
    if encoding or used.startswith("utf"):
        return Text(text)
    note = f"{path} is not Unicode, so it was read as {ASSUMED}. Name another with --encoding."
    return Text(text, (note,))


def read_text(path: Path, limit: int, encoding: str | None = None) -> Text:
    """A text file of at most ``limit`` bytes."""
    return decode(path, read_bytes(path, limit), encoding)


def plain_newlines(text: str) -> str:
    """The text with any system's line breaks as ``\\n``."""
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def _codec(name: str) -> str:
    try:
        "".encode(name)  # this refuses codecs that are no text encodings, too
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise PelicanError(f"There is no encoding {name!r}. Try utf-8, cp1251 or gbk.") from None
