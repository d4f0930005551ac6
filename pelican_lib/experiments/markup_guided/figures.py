"""The table of guided decoding."""

import pandas as pd

from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.reporting import intervals

GUIDANCE = {
    "unaided": "unaided",
    "form": "form alone",
    "verifier": "verifier (knows the answer)",
}


def summary(record: Record) -> pd.DataFrame:
    """The score with each kind of guidance, in points, and how often the verifier stepped in."""
    rows = {}
    for key, table in record["outcomes"].groupby(["task", "variant", "guidance"], sort=False):
        task, variant, guidance = map(str, key)
        rows[f"{task}, {Variant(variant).label}", GUIDANCE[guidance]] = {
            "n": len(table),
            "exact match": f"{intervals.proportion(table['correct']).percent():.0f}",
            "right steps": f"{100 * table['right_steps'].mean():.0f}",
            "cut off": (table["status"] == "truncated").sum(),
            "interventions a problem": f"{table['interventions'].mean():.1f}",
        }
    return pd.DataFrame.from_dict(rows, orient="index")
