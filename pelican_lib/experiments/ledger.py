"""The claim ledger: every result of both papers, beside ours."""

import importlib.util
import math
from typing import Any

import pandas as pd

from pelican_lib.experiments import catalogue
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.verdicts import Claim

# The book's parts in reading order, by the first word of their experiments' names.
PARTS = {
    "theory": "The framework and the bound",
    "calcutec": "Calcutec",
    "arithmetic": "Arithmetic",
    "verbalizers": "Pronouns as verbalizers",
    "markup": "Rationales and markup",
}


def by_part() -> dict[str, list[Claim]]:
    """The rows under each part's title, computed from the records."""
    rows: dict[str, list[Claim]] = {title: [] for title in PARTS.values()}
    for name in catalogue.names():
        if importlib.util.find_spec(f"{catalogue.part(name).__name__}.claims"):
            title = PARTS.get(name.partition("-")[0], name)
            rows.setdefault(title, []).extend(catalogue.part(name, "claims").claims())
    return rows


def claims() -> list[Claim]:
    """All the rows."""
    return [claim for rows in by_part().values() for claim in rows]


def as_row(claim: Claim) -> dict[str, Any]:
    """A claim in plain values, as ``pelican claims --json`` prints it."""
    row = vars(claim) | {"interval": None, "n": None, "verdict": str(claim.verdict)}
    if isinstance(ours := claim.value, Estimate):
        row |= {"value": ours.value, "n": ours.n}
        if math.isfinite(ours.high - ours.low):
            row["interval"] = [ours.low, ours.high]
    return row


def our_value(claim: Claim) -> str | None:
    """Our value as it is printed, if there is one."""
    value = claim.value
    if isinstance(value, Estimate):
        return f"{value:{'.1f' if value.high - value.low >= 1 else '.3g'}}, n = {value.n:,}"
    return None if value is None else f"{value:.4g}"


def as_table(rows: list[Claim]) -> pd.DataFrame:
    """The ledger as a table to export."""
    return pd.DataFrame(
        [(c.id, c.claim, c.paper_value, our_value(c), str(c.verdict)) for c in rows],
        columns=["id", "claim", "paper", "ours", "verdict"],
    )


def describe(rows: list[Claim]) -> str:
    """The ledger as text."""
    return "\n".join(
        f"{claim.id}: {claim.verdict}\n  {claim.claim}\n"
        f"  paper: {'–' if claim.paper_value is None else claim.paper_value}; "
        f"ours: {our_value(claim) or '–'}"
        for claim in rows
    )
