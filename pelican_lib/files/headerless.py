"""Tables whose columns have no names: chosen by number, or a label and a text on each line."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.columns import check_grid, frame
from pelican_lib.files.formats import read_grids
from pelican_lib.files.grid import Grid, Row

_NUMBER = re.compile(r"(__label__)?[+-]?[0-9]{1,3}|__label__\S+")
_LONGEST_LABEL = 30


def read_numbered(
    path: Path | str, numbers: Mapping[str, int], label: str, encoding: str | None = None
) -> pd.DataFrame:
    """The columns with these numbers, counted from 1.

    The first row is a header if its cell in the column ``label`` is like no other row's.
    """
    path, most = Path(path).expanduser(), max(numbers.values())
    if min(numbers.values()) < 1:
        raise PelicanError("Columns are counted from 1.")
    grids = [grid for grid in read_grids(path, encoding, spaced=True) if grid.rows or grid.fault]
    grid = next((grid for grid in grids if grid.fault or _width(grid.rows) >= most), None)
    if grid is None:
        raise PelicanError(f"{path} has no column {most}.")
    check_grid(path, grid)
    rows, note = grid.rows, f"{path} was read as having no header."
    if not _is_label(rows, numbers[label] - 1):
        rows, note = rows[1:], f"Line {rows[0][0]} of {path} was read as a header."
    _check_width(path, grid, rows)
    return frame(path, rows, {name: n - 1 for name, n in numbers.items()}, (*grid.notes, note))


def read_labelled(path: Path | str, encoding: str | None = None) -> pd.DataFrame | None:
    """A ``label`` and a ``text`` from each line, in either order, if that is plainly the layout."""
    path = Path(path).expanduser()
    for grid in read_grids(path, encoding, spaced=True):
        if grid.fault or not grid.rows or any(len(cells) != 2 for _, cells in grid.rows):
            continue
        places = [place for place in (0, 1) if _holds_labels(grid.rows, place)]
        if len(places) == 1:
            order = "a text and a label" if places[0] else "a label and a text"
            note = f"{path} has no header, so each line was read as {order}."
            return frame(
                path, grid.rows, {"text": 1 - places[0], "label": places[0]}, (*grid.notes, note)
            )
    return None


def _column(rows: list[Row], place: int) -> list[str]:
    return [cells[place].strip().casefold() if place < len(cells) else "" for _, cells in rows]


def _is_label(rows: list[Row], place: int) -> bool:
    first, *others = _column(rows, place)
    return first in others or bool(_NUMBER.fullmatch(first)) or not others


def _holds_labels(rows: list[Row], place: int) -> bool:
    """Short values that recur, from the first row on."""
    values = _column(rows, place)
    if all(map(_NUMBER.fullmatch, values)):
        return True
    few = 2 * len(set(values)) <= len(values) and max(map(len, values)) <= _LONGEST_LABEL
    return few and _is_label(rows, place)


def _width(rows: list[Row]) -> int:
    """The count of cells that most rows have."""
    return int(pd.Series([len(cells) for _, cells in rows]).mode()[0])


def _check_width(path: Path, grid: Grid, rows: list[Row]) -> None:
    usual = _width(grid.rows)
    for line, cells in rows:
        if grid.delimiter and "".join(cells[usual:]).strip():
            raise PelicanError(
                f"Line {line} of {path} has {len(cells)} cells, and most have {usual}. "
                "Put quotation marks around text that contains the separator."
            )
