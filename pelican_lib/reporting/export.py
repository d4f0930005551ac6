"""Write a table as CSV or LaTeX. Whatever text it holds stays text."""

import re
from pathlib import Path

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic

_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """The file's suffix chooses the format. An index that names the rows becomes columns."""
    writers = {".csv": _csv, ".tex": _latex}
    if path.suffix.lower() not in writers:
        raise PelicanError(f"Can't tell how to write {path}: end its name in .csv or .tex.")
    if not isinstance(table.index, pd.RangeIndex):
        table = table.rename_axis([name or "" for name in table.index.names])
        table = table.reset_index(allow_duplicates=True)
    text = writers[path.suffix.lower()](table)
    with atomic(path) as scratch:
        scratch.write_bytes(text.encode())


def _csv(table: pd.DataFrame) -> str:
    """With a byte-order mark, which Excel needs to read UTF-8."""

    def defused(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    safe = table.astype(object).map(defused).rename(columns=defused)
    return "\ufeff" + safe.to_csv(index=False, lineterminator="\r\n")


def _latex(table: pd.DataFrame) -> str:
    from pylatexenc.latexencode import unicode_to_latex  # a bare GPU server may lack it

    def escaped(value: object) -> str:
        text = f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).split())
        latex = unicode_to_latex(text, unknown_char_policy="keep", unknown_char_warning=False)
        return f"{{{latex}}}" if latex.startswith(("[", "*")) else latex  # or `\\` would take it

    cells = table.astype(object).where(table.notna(), "–").map(escaped)
    return cells.rename(columns=escaped).to_latex(index=False)
