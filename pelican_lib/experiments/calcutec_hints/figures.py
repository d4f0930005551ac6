"""The table of a test with hints."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.experiments.calcutec.estimates import accuracy
from pelican_lib.experiments.calcutec.summaries import PAPER_TABLE_5
from pelican_lib.records import Record

NAMES = {0: "model, unaided", 1: "model, given one branch", 2: "model, given both"}


def summary(record: Record) -> pd.DataFrame:
    """``table`` for one run."""
    return table([record])


def table(
    records: Sequence[Record], retrained: Mapping[str, Sequence[Record]] | None = None
) -> pd.DataFrame:
    """Accuracy on balanced inputs with each hint, beside the paper's Table 5 and the rule.

    Each entry of ``retrained`` is a further row, for models that were trained in another way.
    They get no hint.
    """
    columns = {}
    others = {
        name: member_records.outcomes(runs).query("given == 0")
        for name, runs in (retrained or {}).items()
    }
    for kind, rows in member_records.outcomes(records).groupby("kind", sort=False):
        hinted = {name: rows[rows["given"] == given] for given, name in NAMES.items()}
        hinted |= {f"{name}, unaided": part[part["kind"] == kind] for name, part in others.items()}
        columns[kind] = {
            "paper": f"{PAPER_TABLE_5['balanced-4', str(kind)][1]}",
            **{name: f"{accuracy(part):.0f}" for name, part in hinted.items()},
            "overlap rule": f"{accuracy(hinted[NAMES[0]], 'overlap'):.0f}",
        }
    return pd.DataFrame(columns)
