"""The table of guided decoding."""

import pandas as pd

from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.studies import intervals

GUIDANCE = {
    "unaided": "unaided",
    "form": "form alone",
    "verifier": "verifier (knows the answer)",
}
FEWEST_PROBLEMS = 20  # on fewer, the gain is mostly luck, and its interval is no guide


def gain(table: pd.DataFrame, guidance: str) -> intervals.Estimate:
    """What a guide adds to the share of right steps, in points, on one condition's problems."""
    guided, unaided = (
        table.loc[table["guidance"] == name, "right_steps"].to_numpy()
        for name in (guidance, "unaided")
    )
    return intervals.mean(guided - unaided).percent()


def reading(record: Record) -> str:
    """What a run shows about the verifier's gain, if it is large enough to show anything."""
    problems = record.settings["problems"]
    if problems < FEWEST_PROBLEMS:
        return (
            "This run shows the method, and is too small to measure a gain. For that, set "
            f"`problems` to {FEWEST_PROBLEMS} or more."
        )
    found = gain(record["outcomes"], "verifier")
    return f"In this run, the verifier changes the share of right steps by {found:+.1f} points."


def summary(record: Record) -> pd.DataFrame:
    """The score with each kind of guidance, in points, and how often the verifier stepped in."""
    rows = {}
    for (task, variant), condition in record["outcomes"].groupby(["task", "variant"], sort=False):
        for guidance, label in GUIDANCE.items():
            table = condition[condition["guidance"] == guidance]
            rows[f"{task}, {Variant(str(variant)).label}", label] = {
                "n": len(table),
                "exact match": f"{intervals.proportion(table['correct']).percent():.0f}",
                "right steps": f"{100 * table['right_steps'].mean():.0f}",
                "gain in steps": "–"
                if guidance == "unaided"
                else f"{gain(condition, guidance):.1f}",
                "cut off": (table["status"] == "truncated").sum(),
                "interventions a problem": f"{table['interventions'].mean():.1f}",
            }
    return pd.DataFrame.from_dict(rows, orient="index")
