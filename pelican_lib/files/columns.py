"""Find the wanted columns of a table by their usual names."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.formats import read_grids
from pelican_lib.files.grid import Grid, Nested, Row

HEADER_ROWS = 30  # a title and notes may stand above the header

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")  # a terminal's, whose digits would join an answer
_UNNAMED = re.compile(r"(Unnamed: \d+)?")  # as pandas writes a blank header back

Names = Mapping[str, Sequence[str]]


class NoColumnError(PelicanError):
    """No row of the file names all the wanted columns."""


def read_columns(
    path: Path | str,
    names: Names,
    *,
    nested: Collection[str] = (),
    headerless: bool = False,
    advice: str = "",
    encoding: str | None = None,
) -> pd.DataFrame:
    """The wanted columns of a CSV, TSV, JSON Lines, Excel or Parquet file, as text.

    ``names`` maps each wanted column to the headers that it may have, in any case and spacing.
    Only those in ``nested`` may hold lists and objects, which come as JSON. With ``headerless``,
    a file with none of these headers gives its first columns, in the order of ``names``.
    ``advice`` ends the message about a missing or ambiguous column.
    The index holds each row's line in the file, and ``attrs["notes"]`` what had to be assumed.
    """
    path = Path(path).expanduser()
    tried: list[Grid] = []
    found: list[tuple[Grid, int]] = []
    for grid in read_grids(path, encoding):
        tried.append(grid)
        counts = [_count(cells, names) for _, cells in grid.rows[:HEADER_ROWS]]
        if len(names) in counts:
            found.append((grid, counts.index(len(names))))
            if not grid.sheet:
                break
    if len(found) > 1:
        sheets = _listed([grid.sheet for grid, _ in found])
        raise PelicanError(f"{path} has these columns on several sheets: {sheets}. Keep one.")
    if found:
        return frame(path, *_below_header(path, *found[0], names, advice), nested)

    tried = [grid for grid in tried if grid.rows or grid.fault]
    if not tried:
        raise PelicanError(f"{path} is empty.")
    check_grid(path, tried[0])
    header = _likeliest_header(tried[0], names)
    if headerless and not _count(header, names) and len(header) >= len(names):
        rows = tried[0].rows
        start = next(i for i, (_, cells) in enumerate(rows) if cells is header)
        return frame(path, rows[start:], {name: i for i, name in enumerate(names)}, tried[0].notes)
    missing = next(name for name, usual in names.items() if not _places(header, usual))
    present = _listed([cell.strip() for cell in header if cell.strip()])
    raise NoColumnError(
        f"{path} has no {missing} column: we looked for {_listed(names[missing])}. "
        f"Its columns are {present}. {advice}".strip()
    )


def _below_header(
    path: Path, grid: Grid, start: int, names: Names, advice: str
) -> tuple[list[Row], dict[str, int], tuple[str, ...]]:
    """The rows, each wanted column's place, and the notes."""
    check_grid(path, grid)
    header = grid.rows[start][1]
    places = {}
    for name, usual in names.items():
        candidates = _places(header, usual)
        if len(candidates) > 1:
            raise PelicanError(
                f"{path} has more than one column that could be the {name} column: "
                f"{_listed([header[i].strip() for i in candidates])}. {advice}".strip()
            )
        places[name] = candidates[0]
    # Files that were joined end to end repeat their header.
    rows = [row for row in grid.rows[start + 1 :] if row[1] != header]
    if not rows:
        raise PelicanError(f"{path} is empty: it has a header and no rows.")
    for line, cells in rows:
        if not grid.sheet and any(cell.strip() for cell in cells[len(header) :]):
            raise PelicanError(
                f"Line {line} of {path} has {len(cells)} cells, and the header has {len(header)}. "
                "Put quotation marks around text that contains the separator."
            )
    return rows, places, (*grid.notes, *_join_spills(path, grid, header, rows, places))


def _join_spills(
    path: Path, grid: Grid, header: list[str], rows: list[Row], places: Mapping[str, int]
) -> tuple[str, ...]:
    """Put back a text that ran on into columns without a name, and say so."""
    last = max(i for i, cell in enumerate(header) if not _UNNAMED.fullmatch(cell.strip()))
    spilt = [(line, cells) for line, cells in rows if "".join(cells[last + 1 :]).strip()]
    if not grid.delimiter or not spilt:
        return ()
    # Only the longest column is prose. If it isn't the last, its overflow has shifted the others.
    prose = max(places.values(), key=lambda i: sum(len("".join(c[i : i + 1])) for _, c in rows))
    if prose != last:
        raise PelicanError(
            f"Line {spilt[0][0]} of {path} has cells beyond the last column that has a name. "
            "Put quotation marks around text that contains the separator, or name that column."
        )
    for _, cells in spilt:
        cells[last] = f"{grid.delimiter} ".join(filter(str.strip, cells[last:]))
    lines = some_lines([line for line, _ in spilt])
    return (f"In {path}, text that ran on into unnamed columns was joined up ({lines}).",)


def some_lines(lines: Sequence[int]) -> str:
    """The first few line numbers, for a note."""
    shown = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
    return f"lines {shown}" if len(lines) > 1 else f"line {shown}"


def frame(
    path: Path,
    rows: list[Row],
    places: Mapping[str, int],
    notes: tuple[str, ...],
    nested: Collection[str] = (),
) -> pd.DataFrame:
    """The cells at these places, indexed by line."""
    for line, cells in rows:
        for name, place in places.items():
            if place < len(cells) and isinstance(cells[place], Nested) and name not in nested:
                raise PelicanError(
                    f"Line {line} of {path} has a list, an object or bytes as its {name}: "
                    f"{_listed([cells[place]])}. Give one piece of text."
                )
    columns = {
        name: [_COLOURS.sub("", cells[place]) if place < len(cells) else "" for _, cells in rows]
        for name, place in places.items()
    }
    table = pd.DataFrame(columns, pd.Index([line for line, _ in rows], name="line"), dtype=str)
    table.attrs["notes"] = notes
    return table


def check_grid(path: Path, grid: Grid) -> None:
    """Refuse a reading that stopped early."""
    if grid.fault:
        raise PelicanError(f"Can't read {path}: {grid.fault}.")


def _likeliest_header(grid: Grid, names: Names) -> list[str]:
    """The row with most of the wanted names, or else the first that is as full as needed."""

    def merit(cells: list[str]) -> tuple[int, int]:
        filled = sum(bool(cell.strip()) for cell in cells)
        return _count(cells, names), min(filled, 2) + (len(cells) >= len(names))

    return max((cells for _, cells in grid.rows[:HEADER_ROWS]), key=merit)


def _count(cells: list[str], names: Names) -> int:
    return sum(bool(_places(cells, usual)) for usual in names.values())


def _places(cells: list[str], usual: Sequence[str]) -> list[int]:
    keys = {_key(name) for name in usual}
    return [i for i, cell in enumerate(cells) if len(cell) < 1000 and _key(cell) in keys]


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold() or header


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name if len(name) <= 40 else f"{name[:39]}…") for name in names[:20])
    return f"{shown} and {len(names) - 20} more" if len(names) > 20 else shown
