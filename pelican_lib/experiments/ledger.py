"""The claim ledger: every result of both papers, beside ours."""

import importlib.util
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.verdicts import PELICAN_SOUP, RATIONALES, Claim, Verdict, Whose
from pelican_lib.settings import suggestion

# The book's parts in reading order, by the first word of their experiments' names.
PARTS = {
    "theory": "The framework and the bound",
    "calcutec": "Calcutec",
    "arithmetic": "Arithmetic",
    "verbalizers": "Pronouns as verbalizers",
    "markup": "Rationales and markup",
}
PAPERS = {
    PELICAN_SOUP: f"{PELICAN_SOUP}: Pelican Soup",
    RATIONALES: f"{RATIONALES}: Induced Natural Language Rationales and Interleaved Markup Tokens",
}
WHOSE: dict[Whose, str] = {"paper": "The papers' claims", "ours": "Our own claims"}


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


def find(name: str, rows: Sequence[Claim] | None = None) -> Claim:
    """The row that has this id, or into which that id has merged."""
    known = {each: row for row in rows or claims() for each in (row.id, *row.formerly)}
    if name not in known:
        raise PelicanError(f"There is no claim {name!r}. {suggestion(name, known)}")
    return known[name]


def select(
    ids: Sequence[str] = (),
    paper: str | None = None,
    verdict: str | None = None,
    whose: str | None = None,
) -> list[Claim]:
    """The rows that meet every condition. ``paper`` is any part of its authors or its title."""
    papers = [name for name, words in PAPERS.items() if _plain(paper or "") in _plain(words)]
    if not papers:
        raise PelicanError(f"There is no paper {paper!r}. Choose from: pelican-soup, rationales.")
    if verdict and _plain(verdict) not in set(Verdict):
        raise PelicanError(f"There is no verdict {verdict!r}. {suggestion(verdict, Verdict)}")
    if whose not in (None, *WHOSE):
        raise PelicanError(f"A claim is 'paper' or 'ours', not {whose!r}.")
    rows = claims()
    if ids:
        rows = list({row.id: row for row in (find(name, rows) for name in ids)}.values())
    return [
        row
        for row in rows
        if row.paper in papers and whose in (None, row.whose)
        if not verdict or row.verdict == _plain(verdict)
    ]


def tally(rows: Sequence[Claim]) -> dict[str, dict[Verdict, int]]:
    """The count of each verdict, among the papers' claims and among ours."""
    counts = Counter((row.whose, row.verdict) for row in rows)
    return {
        title: {verdict: counts[whose, verdict] for verdict in Verdict if counts[whose, verdict]}
        for whose, title in WHOSE.items()
    }


def as_row(claim: Claim) -> dict[str, Any]:
    """A claim in plain values, as ``pelican claims --json`` prints it."""
    row = vars(claim) | {"interval": None, "n": None, "verdict": str(claim.verdict)}
    if isinstance(ours := claim.value, Estimate):
        row |= {"value": ours.value, "n": ours.n}
        if math.isfinite(ours.high - ours.low):
            row["interval"] = [ours.low, ours.high]
    return row


def our_value(claim: Claim, *, with_n: bool = True) -> str | None:
    """Our value as it is printed, if there is one."""
    value = claim.value
    if isinstance(value, Estimate):
        text = f"{value:{'.1f' if value.high - value.low >= 1 else '.3g'}}"
        return f"{text}, n = {value.n:,}" if with_n else text
    return None if value is None else f"{value:.4g}"


def as_table(rows: list[Claim]) -> pd.DataFrame:
    """The ledger as a table to export."""
    return pd.DataFrame(
        [
            (c.id, c.claim, c.paper_value, our_value(c), c.verdict[:], c.measure, c.whose, c.reason)
            for c in rows
        ],
        columns=["id", "claim", "paper", "ours", "verdict", "measure", "whose", "reason"],
    )


def brief(experiment: str, *names: str) -> pd.DataFrame:
    """Some of an experiment's rows, for the end of its chapter. A name may be a whole id."""
    rows = catalogue.part(experiment, "claims").claims()
    ids = {row.id for row in rows}
    table = []
    for name in names:
        row = find(name if name in ids else f"{experiment}-{name}", rows)
        ours = our_value(row, with_n=False)
        table.append([f"{row.claim} Measure: {row.measure}.", row.paper_value, ours, row.verdict])
    return pd.DataFrame(table, columns=["claim", "paper", "ours", "verdict"]).fillna("–")


def describe(rows: list[Claim]) -> str:
    """The ledger as text, which ends with the tally."""
    entries = [
        f"{claim.id}: {claim.verdict}\n  {claim.claim}\n"
        f"  paper: {'–' if claim.paper_value is None else claim.paper_value}; "
        f"ours: {our_value(claim) or '–'} ({claim.measure})\n  {claim.reason}"
        for claim in rows
    ]
    totals = [
        f"{title} ({sum(counts.values())}): "
        + (", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "none")
        for title, counts in tally(rows).items()
    ]
    return "\n".join([*entries, "", *totals])


def _plain(words: str) -> str:
    return words.lower().replace("-", " ").replace("_", " ")
