"""The table of the fine-tuned baseline."""

import pandas as pd

from pelican_lib.records import Record
from pelican_lib.reporting import intervals


def summary(record: Record) -> pd.DataFrame:
    """The exact match in points, by the digits of the longer number."""
    rows = {
        length: {"n": len(correct), "exact match": str(intervals.proportion(correct).percent())}
        for length, correct in record["outcomes"].groupby("length")["correct"]
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("digits")
