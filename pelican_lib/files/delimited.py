"""CSV and TSV.

``pandas.read_csv`` would drop a stray quotation mark, and the rows after it, without a word, and
it can't say which line a row is on. So the rows come from ``csv``, in its strict mode.
"""

import csv
import io
import itertools
from collections.abc import Iterator
from dataclasses import replace

from pelican_lib.files.grid import MAX_BYTES, Grid, Row, collect

DELIMITERS = "\t,;|"
_ADVICE = " Put the cell in quotation marks, and double those inside it"


def delimited_grids(text: str) -> Iterator[Grid]:
    """The text split at each of the usual delimiters, the likeliest first."""
    csv.field_size_limit(MAX_BYTES)
    for delimiter in sorted(DELIMITERS, key=lambda mark: -_regularity(text, mark)):
        grid = _split(text, delimiter, quoted=True)
        # Many programs write TSV with no quoting at all, so there a stray quote is just text.
        if grid.fault and delimiter == "\t":
            note = f"quotation marks were read as text, since {grid.fault.removesuffix(_ADVICE)}"
            grid = replace(_split(text, delimiter, quoted=False), notes=(note,))
        yield replace(grid, delimiter=delimiter)


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter splits into the same number of cells."""
    reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter)
    widths = [len(row) for row in itertools.islice(reader, 200) if len(row) > 1]
    return max(map(widths.count, set(widths)), default=0)


def _split(text: str, delimiter: str, quoted: bool) -> Grid:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t",
        strict=True,
    )
    fault = ""

    def rows() -> Iterator[Row]:
        nonlocal fault
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            fault = f"the row on line {line} has a stray or unclosed quotation mark"

    grid = collect(rows())
    if not fault and (line := _swallowing_row(text, grid.rows, delimiter)):
        fault = f"a quotation mark on line {line} takes in the next lines, which look like rows"
    return replace(grid, fault=f"{fault}.{_ADVICE}") if fault else grid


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
