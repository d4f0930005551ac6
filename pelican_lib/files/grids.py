"""Turn a file into rows of text cells, without knowing what the cells mean."""

import csv
import io
import itertools
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.textfiles import decode, plain_newlines, read_bytes

MAX_BYTES = 50_000_000
MAX_ROWS = 200_000
MAX_LINES = 2_000_000  # blank ones included: Excel can save a million of them
MAX_COLUMNS = 256
DELIMITERS = "\t,;|"

Row = tuple[int, list[str]]  # its line in the file, and its cells


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet, or the text split at one delimiter.

    ``fault`` says why the reading stopped early. It matters only if this grid is the one chosen.
    """

    rows: list[Row]
    sheet: str = ""
    fault: str = ""
    delimiter: str = ""
    notes: tuple[str, ...] = ()


def read_grids(path: Path, encoding: str | None = None, spaced: bool = False) -> Iterator[Grid]:
    """Every reading of the file, the likeliest first. Blank rows are left out.

    With ``spaced``, the last reading splits each line at its first space.
    """
    content = read_bytes(path, MAX_BYTES)
    if content.startswith(b"PK\x03\x04"):
        yield from _sheets(path, content)
        return
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise PelicanError(f"{path} is an old or protected Excel file. Save it as .xlsx or CSV.")
    text, notes = decode(path, content, encoding)
    if text.count("\n") > MAX_LINES:
        raise PelicanError(f"{path} has more than the limit of {MAX_LINES:,} lines.")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r'[\s\[]*\{\s*"', text):
        yield replace(_objects(path, text), notes=notes)
        return
    for delimiter in sorted(DELIMITERS, key=lambda mark: -_regularity(text, mark)):
        grid = _delimited(text, delimiter, csv.QUOTE_MINIMAL)
        # Many programs write TSV with no quoting at all, so there a stray quote is just text.
        if grid.fault and delimiter == "\t":
            grid = _delimited(text, delimiter, csv.QUOTE_NONE)
        yield replace(grid, delimiter=delimiter, notes=notes)
    if spaced:
        lines = enumerate(text.split("\n"), 1)
        yield replace(_collect((n, line.split(maxsplit=1)) for n, line in lines), notes=notes)


def _collect(rows: Iterable[Row], sheet: str = "") -> Grid:
    kept: list[Row] = []
    try:
        for row in rows:
            if "".join(row[1]).strip():
                kept.append(row)
            if len(kept) > MAX_ROWS + 1 or row[0] > MAX_LINES:  # the header is not counted
                return Grid(kept, sheet, f"it has more than the limit of {MAX_ROWS:,} rows")
    except csv.Error as error:
        return Grid(kept, sheet, str(error))
    return Grid(kept, sheet)


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter splits into the same number of cells."""
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter)
    widths = [len(row) for row in itertools.islice(reader, 200) if len(row) > 1]
    return max(map(widths.count, set(widths)), default=0)


def _delimited(text: str, delimiter: str, quoting: int) -> Grid:
    def rows() -> Iterator[Row]:
        csv.field_size_limit(MAX_BYTES)

        reader = csv.reader(
            io.StringIO(text),
            delimiter=delimiter,
            quoting=quoting,  # type: ignore[arg-type]
            skipinitialspace=delimiter != "\t",
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(
                f"the row on line {line} has a stray or unclosed quotation mark. "
                "Put the cell in quotation marks, and double those inside it"
            ) from error

    grid = _collect(rows())
    if not grid.fault and (line := _swallowing_row(text, grid.rows, delimiter)):
        fault = (
            f"a quotation mark on line {line} takes in the next lines, which look like rows. "
            "Put the cell in quotation marks, and double those inside it"
        )
        return replace(grid, fault=fault)
    return grid


def _swallowing_row(text: str, rows: list[Row], delimiter: str) -> int | None:
    """The line of a row that is really several, joined by two stray quotation marks.

    Each of its lines then has a whole row's cells. Prose has commas by chance, so with those,
    one column must also hold on every line what it holds in other rows, as labels do.
    """
    lines = text.split("\n")
    heights = ["".join(cells).count("\n") + 1 for _, cells in rows]
    plain = [cells for (_, cells), height in zip(rows, heights, strict=True) if height == 1]
    known = {(place, cell.strip()) for cells in plain for place, cell in enumerate(cells) if cell}
    for (line, cells), height in zip(rows, heights, strict=True):
        if height == 1 or len(cells) == 1:
            continue
        apart = [
            each.split(delimiter) for each in lines[line - 1 : line - 1 + height] if each.strip()
        ]
        if len(apart) > 1 and all(len(each) == len(cells) for each in apart):
            columns = enumerate(zip(*apart, strict=True))
            if delimiter == "\t" or any(
                all((place, cell.strip(' "')) in known for cell in column)
                for place, column in columns
            ):
                return line
    return None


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
    rows = ((line, [_cell(item.get(key)) for key in keys]) for line, item in objects)
    return _collect(itertools.chain([(0, keys)], rows))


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
    import openpyxl  # slow to import, and most files are text
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 4 * MAX_BYTES:
                raise PelicanError(f"{path} unpacks to over {4 * MAX_BYTES // 10**6} MB.")
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that we don't use
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            grids = []
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs store a wrong size
                    values = enumerate(sheet.iter_rows(values_only=True), start=1)
                    rows = (
                        (line, [plain_newlines(unescape(_cell(v))) for v in row[:MAX_COLUMNS]])
                        for line, row in values
                    )
                    grids.append(_collect(rows, sheet.title))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise PelicanError(f"{path} is not a readable Excel workbook (.xlsx).") from error
    return grids


def _cell(value: object) -> str:
    if value is None or value != value:  # pandas and Python write a gap as NaN
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
