"""What a benchmark returns. Each one is a module here with ``measure() -> Measurement``."""

from dataclasses import dataclass, field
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
