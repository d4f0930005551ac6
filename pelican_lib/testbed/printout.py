"""A comparison as a short text: a small table for each test."""

import numpy as np
import pandas as pd

from pelican_lib.studies.intervals import Estimate

MOST_ROWS = 24


def text(table: pd.DataFrame, axis: str) -> str:
    """The main rows of a comparison's table, and a line on any that are left out."""
    shown = table if len(table) <= MOST_ROWS else _main_rows(table)
    cells = _cells(shown, axis)
    lines = []
    for test, rows in cells.groupby(shown["test"], sort=False):
        lines += [str(test), *rows.to_string(index=False).splitlines(), ""]
    if len(shown) < len(table):
        lines.append(
            f"These are {len(shown)} of {len(table)} rows. `--out` and `--json` give them all, "
            "as does `.table` in Python."
        )
    return "\n".join(line.rstrip() for line in lines)


def _main_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The first tests that compare something, and at least one of every variant."""
    has_lead = table["lead"].notna()
    compared = has_lead.groupby([table["test"], table["x"]], dropna=False).transform("any")
    alone = ~table["variant"].isin(table.loc[compared, "variant"])
    rows = table[compared | alone]
    sizes = rows.groupby("test", sort=False).size()
    first_tests = rows.drop_duplicates("variant")["test"]
    return rows[rows["test"].isin([*sizes[sizes.cumsum() <= MOST_ROWS].index, *first_tests])]


def _cells(table: pd.DataFrame, axis: str) -> pd.DataFrame:
    cells = table[["x", "variant", "seeds", "n"]].rename(columns={"x": axis})
    cells["accuracy"] = _intervals(table[["accuracy", "low", "high"]], ".1f")
    # The baseline's own row says it already, unless variants share different problems with it.
    own_row = table.groupby(["test", "x"], dropna=False)["accuracy"].transform("first")
    if ((table["baseline"] - own_row).abs() > 1e-9).any():
        cells["baseline"] = table["baseline"].round(1)
    cells["lead"] = _intervals(table[["lead", "lead_low", "lead_high"]], "+.1f")
    cells["paired"] = table["paired"].map({True: "yes", False: "no"})
    cells = cells.dropna(axis=1, how="all")
    return cells.astype(object).where(cells.notna(), "")


def _intervals(numbers: pd.DataFrame, spec: str) -> list[str | None]:
    return [
        None if np.isnan(value) else format(Estimate(value, low, high, n=0), spec)
        for value, low, high in numbers.to_numpy(float)
    ]
