"""Table 1 and Figure 3 of Bueno et al., rebuilt from their completions."""

import re

import pandas as pd

from pelican_lib.experiments.markup.figures import fault_kinds
from pelican_lib.experiments.markup.rescored.study import read
from pelican_lib.files.storage import digest
from pelican_lib.markup.scan_grammar import WITHHELD, length_split
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.studies import estimates, intervals

# The paper's own results, in points.
PAPER = {
    ("scan", "rationale and markup"): 95.2,
    ("scan", "inverted"): 30.0,
    ("scan", "markup only"): 22.5,
    ("scan", "rationale only"): 2.5,
    ("scan", "fine-tuned Ada"): 13.9,
    ("scan", "fine-tuned Curie"): 6.4,
    ("scan", "fine-tuned Davinci"): 8.2,
    ("addition", "rationale and markup"): 73.0,
}


def rows_of(record: Record, task: str, method: str) -> pd.DataFrame:
    """The outcomes of one of the files."""
    table = record["outcomes"]
    return table[(table["task"] == task) & (table["method"] == method)]


def summary(record: Record) -> pd.DataFrame:
    """Table 1 and the additions: the paper's number beside what its files give."""
    files = dict(list(record["outcomes"].groupby(["task", "method"], sort=False)))
    rows = {}
    for key in dict.fromkeys([*PAPER, *files]):
        rows[key] = {"the paper": f"{PAPER[key]:.1f}" if key in PAPER else "–"}
        if (table := files.get(key)) is None:
            rows[key] |= {"rescored": "no log", "right": "–", "empty": "–"}
            continue
        rows[key] |= {
            "rescored": str(intervals.proportion(table["correct"]).percent()),
            "right": f"{table['correct'].sum():,} of {len(table):,}",
            "empty": str((table["status"] == "empty").sum()),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def by_phrase(record: Record) -> pd.DataFrame:
    """SCAN's files, by whether a command has a phrase that the training split withholds."""
    new = {digest(str(c))[:10] for c in length_split()[1] if re.search(WITHHELD, str(c))}
    table = record["outcomes"].query("task == 'scan'")
    phrase = table["problem"].isin(new).map({False: "known phrases", True: "a new phrase"})
    counts = table.groupby(["method", phrase], sort=False)["correct"].agg(
        lambda right: f"{right.sum():,} of {len(right):,}"
    )
    return counts.unstack().rename_axis(index=None, columns=None).iloc[:, ::-1]


def lead(record: Record, task: str, over: str) -> intervals.Estimate:
    """By how many points both aids beat another method."""
    both, other = (
        estimates.where(read(record), {"task": task, "method": method})
        for method in (Variant.BOTH.label, over)
    )
    return estimates.lead(both, other)


def why_they_fail(record: Record, task: str) -> pd.DataFrame:
    """The kind of the first wrong step, for each wrong answer that has a rationale."""
    table = record["outcomes"]
    explained = table["variant"].map(lambda name: Variant(name).explains_first)
    return fault_kinds(table[explained & (table["task"] == task)], "method")
