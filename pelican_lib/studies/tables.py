"""Rows of the ledger as text, as tables and as plain values."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pelican_lib.studies.claims import Row, Verdict, Whose
from pelican_lib.studies.evidence import Value, number
from pelican_lib.studies.intervals import Estimate

WHOSE: dict[Whose, str] = {"paper": "The papers' claims", "ours": "Our own claims"}


def printed(value: Value | None) -> str:
    """A value with its interval, to as many digits as the interval deserves."""
    if isinstance(value, Estimate):
        return f"{value:{'.1f' if value.high - value.low >= 0.1 else '.3g'}}"
    return "–" if value is None else f"{value:.4g}"


def ours(row: Row) -> str:
    """Our value, with the count of problems behind it."""
    count = f", n = {row.value.n:,}" if isinstance(row.value, Estimate) else ""
    return printed(row.value) + count


def control(row: Row) -> str:
    """A row's baselines in one line."""
    return "; ".join(f"{label}: {printed(value)}" for label, value in row.baselines.items())


def tally(rows: Sequence[Row]) -> dict[str, Counter[str]]:
    """The count of each verdict, among the papers' claims and among ours."""
    ordered = sorted(rows, key=lambda row: list(Verdict).index(row.verdict))
    return {
        title: Counter(row.verdict_words for row in ordered if row.whose == whose)
        for whose, title in WHOSE.items()
    }


def tally_lines(rows: Sequence[Row]) -> list[str]:
    """The tally as two lines of text."""
    return [
        f"{title} ({counts.total()}): "
        + (", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "none")
        for title, counts in tally(rows).items()
    ]


def describe(rows: Sequence[Row]) -> str:
    """The rows as text, which ends with the tally."""
    entries = [
        f"{row.id}: {row.verdict_words}\n  {row.claim}\n"
        f"  paper: {_paper(row)}; ours: {ours(row)} ({row.measure})\n  {row.reason}"
        for row in rows
    ]
    return "\n".join([*entries, "", *tally_lines(rows)])


def as_json(row: Row) -> dict[str, Any]:
    """A row in plain values."""
    return (
        vars(row)
        | _numbers(row.value)
        | {
            "verdict": str(row.verdict),
            "control": control(row),
            "baselines": {label: number(value) for label, value in row.baselines.items()},
            "cells": [
                {"cell": cell.label, "paper_value": cell.paper} | _numbers(cell.ours)
                for cell in row.cells
            ],
            "readings": [
                {"reading": each.name, "verdict": str(each.verdict)} | _numbers(each.value)
                for each in row.readings
            ],
        }
    )


def as_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The rows as a table to export."""
    return pd.DataFrame(
        [
            (r.id, r.claim, r.paper_value, ours(r), str(r.verdict), r.measure, r.whose, r.reason)
            for r in rows
        ],
        columns=["id", "claim", "paper", "ours", "verdict", "measure", "whose", "reason"],
    )


def brief(rows: Sequence[Row]) -> pd.DataFrame:
    """The rows as a short table, for the end of a chapter."""
    lines = [
        (f"{row.claim} Measure: {row.measure}.", _paper(row), printed(row.value), row.verdict_words)
        for row in rows
    ]
    return pd.DataFrame(lines, columns=["claim", "paper", "ours", "verdict"])


def _paper(row: Row) -> str:
    return "–" if row.paper_value is None else str(row.paper_value)


def _numbers(value: Value | None) -> dict[str, Any]:
    if not isinstance(value, Estimate):
        return {"value": value, "interval": None, "n": None}
    bounded = math.isfinite(value.high - value.low)
    interval = [value.low, value.high] if bounded else None
    return {"value": value.value, "interval": interval, "n": value.n}
