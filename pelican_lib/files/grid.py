"""A table's rows as text cells, before anything is known of what the cells mean."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

MAX_BYTES = 50_000_000
MAX_ROWS = 200_000
MAX_LINES = 2_000_000  # blank ones included: Excel can save a million of them
MAX_COLUMNS = 256

Row = tuple[int, list[str]]  # its line in the file, and its cells


class Nested(str):
    """A cell that held a list or an object, written as JSON."""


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


def collect(rows: Iterable[Row], sheet: str = "") -> Grid:
    """The rows that aren't blank, as far as the limit."""
    kept: list[Row] = []
    for line, cells in rows:
        if "".join(cells).strip():
            kept.append((line, cells))
        if len(kept) > MAX_ROWS + 1 or line > MAX_LINES:  # the header is not counted
            return Grid(kept, sheet, f"it has more than the limit of {MAX_ROWS:,} rows")
    return Grid(kept, sheet)


def as_cell(value: object) -> str:
    """A value of JSON, Excel or Parquet as text. A list of one value stands for that value."""
    while isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if value is None or value != value:  # pandas and Python write a gap as NaN
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | dict | bytes):
        return Nested(json.dumps(value, default=str))
    return str(value).encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
