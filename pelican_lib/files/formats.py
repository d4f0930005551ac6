"""Tell a table's format, and hand the file to the library that reads it."""

import io
import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.delimited import delimited_grids
from pelican_lib.files.grid import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_LINES,
    MAX_ROWS,
    Grid,
    as_cell,
    collect,
)
from pelican_lib.files.textfiles import decode, plain_newlines, read_bytes

_NOT_READ: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "an old or protected Excel file. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    (b"ARROW1", b"\xff\xff\xff\xff"): "an Arrow file. Save it as Parquet or CSV",
}


def read_grids(path: Path, encoding: str | None = None, spaced: bool = False) -> Iterator[Grid]:
    """Every reading of the file, the likeliest first. Blank rows are left out.

    With ``spaced``, the last reading splits each line at its first space.
    """
    content = read_bytes(path, MAX_BYTES)
    for signature, what in _NOT_READ.items():
        if content.startswith(signature):
            raise PelicanError(f"{path} is {what}.")
    if content.startswith(b"PK\x03\x04"):
        yield from _sheets(path, content)
    elif content.startswith(b"PAR1\x15"):
        yield _parquet(path, content)
    else:
        text, notes = decode(path, content, encoding)
        for grid in _text_grids(path, text, spaced):
            yield replace(grid, notes=(*notes, *(f"In {path}, {note}" for note in grid.notes)))


def _text_grids(path: Path, text: str, spaced: bool) -> Iterator[Grid]:
    if text.count("\n") > MAX_LINES:
        raise PelicanError(f"{path} has more than the limit of {MAX_LINES:,} lines.")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'[\s\[]*\{\s*"', text):
        yield _objects(path, text)
        return
    yield from delimited_grids(text)
    if spaced:
        yield collect((n, line.split(maxsplit=1)) for n, line in enumerate(text.split("\n"), 1))


def _objects(path: Path, text: str) -> Grid:
    """JSON Lines, or one JSON list. The keys become a header."""
    decoder = json.JSONDecoder(strict=False)
    objects: list[tuple[int, dict[str, object]]] = []
    position, counted, line = 0, 0, 1
    content = re.compile(r"[^\s,\[\]\ufeff]")
    while (found := content.search(text, position)) and len(objects) <= MAX_ROWS:
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            item, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise PelicanError(f"Line {line} of {path} is not valid JSON.") from error
        if not isinstance(item, dict):
            raise PelicanError(f"Line {line} of {path} is not a JSON object with named fields.")
        objects.append((line, item))
    if len(objects) == 1 and all(isinstance(v, dict | list) for v in objects[0][1].values()):
        objects = _by_column(path, objects[0][1])
    spelling: dict[str, str] = {}  # lines from different sources may spell a key differently
    objects = [
        (line, {spelling.setdefault(key.strip().casefold(), key): v for key, v in item.items()})
        for line, item in objects
    ]
    keys = list(spelling.values())
    if len(keys) > MAX_COLUMNS:
        raise PelicanError(f"{path} has more than the limit of {MAX_COLUMNS} fields.")
    rows = ((line, [as_cell(item.get(key)) for key in keys]) for line, item in objects)
    return collect(itertools.chain([(0, keys)], rows))


def _by_column(path: Path, whole: dict[str, Any]) -> list[tuple[int, dict[str, object]]]:
    """One object that holds a whole table, as pandas writes it. Its rows are counted from 1."""
    try:
        if {"columns", "data"} <= set(whole):
            table = pd.DataFrame(whole["data"], columns=whole["columns"], dtype=object)
        elif "data" in whole and set(whole) <= {"data", "schema"}:
            table = pd.DataFrame(whole["data"], dtype=object)
        else:
            by_row = all(map(str.isdecimal, whole))
            table = pd.DataFrame.from_dict(whole, "index" if by_row else "columns", object)
    except (ValueError, TypeError, AttributeError) as error:
        raise PelicanError(
            f"{path} is one JSON object of columns, but they don't make a table ({error})."
        ) from error
    return list(enumerate(table.rename(columns=str).to_dict("records"), 1))  # type: ignore[arg-type]


def _sheets(path: Path, content: bytes) -> list[Grid]:
    from openpyxl.utils.escape import unescape  # slow to import, and most files are text

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that we don't use
            excel = pd.ExcelFile(io.BytesIO(content), engine="openpyxl")
            visible = [s.title for s in excel.book.worksheets if s.sheet_state == "visible"]
            tables = pd.read_excel(excel, visible, header=None, dtype=object, na_filter=False)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise PelicanError(f"{path} is not a readable Excel workbook (.xlsx).") from error
    grids = []
    for name, table in tables.items():
        rows = (
            (line, [plain_newlines(unescape(as_cell(value))) for value in row[:MAX_COLUMNS]])
            for line, row in enumerate(table.to_numpy(), 1)
        )
        grids.append(collect(rows, str(name)))
    return grids


def _parquet(path: Path, content: bytes) -> Grid:
    """The columns' names become a header, and the rows are counted from 1."""
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        if file.metadata.num_rows > MAX_ROWS:
            raise PelicanError(f"{path} has more than the limit of {MAX_ROWS:,} rows.")
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_unpacked(path, sum(group.total_byte_size for group in groups))
        table = file.read()
        columns = [column.to_pylist() for column in table.columns]
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise PelicanError(f"{path} is not a readable Parquet file. Is it cut short?") from error
    rows = ([as_cell(value) for value in row] for row in zip(*columns, strict=True))
    return collect(enumerate(itertools.chain([table.column_names], rows)))


def _check_unpacked(path: Path, size: int) -> None:
    if size > 4 * MAX_BYTES:
        raise PelicanError(f"{path} unpacks to over {4 * MAX_BYTES // 10**6} MB.")
