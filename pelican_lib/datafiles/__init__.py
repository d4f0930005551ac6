"""Read CSV, TSV, JSON Lines and Excel files as people save them."""

from pelican_lib.datafiles.columns import read_columns
from pelican_lib.datafiles.grids import MAX_BYTES, MAX_ROWS

__all__ = ["MAX_BYTES", "MAX_ROWS", "read_columns"]
