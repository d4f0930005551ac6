"""What a benchmark returns. Each one is a module here with ``measure() -> Measurement``."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Measurement:
    """Our cost and the peer's for the same work, in a unit where less is better.

    ``facts`` and ``tables`` go into the record: the work's size, the check that both sides agree,
    and where the time goes.
    """

    ours: float
    peer: float
    peer_name: str
    unit: str
    fingerprint: str
    facts: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def middle_round(rounds: Sequence[Measurement]) -> Measurement:
    """The round with the median ratio, or of two the one that is worse for us.

    It gains the table ``repeats``, with every round, and each method's range in ``methods``.
    """
    repeats = pd.DataFrame({"ours": r.ours, "peer": r.peer} for r in rounds)
    repeats["ratio"] = repeats["peer"] / repeats["ours"]
    middle = rounds[repeats["ratio"].sort_values().index[(len(rounds) - 1) // 2]]
    tables = middle.tables | {"repeats": repeats}
    if "methods" in tables:
        seconds = pd.concat(r.tables["methods"] for r in rounds).groupby("method")["cpu_seconds"]
        tables["methods"] = tables["methods"].join(seconds.agg(least="min", most="max"), "method")
    return replace(middle, tables=tables)
