"""Accuracies and leads, over the records of several seeds."""

import re
from collections.abc import Sequence

import pandas as pd

from pelican_lib.arithmetic.equations import can_merge_fully
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS
from pelican_lib.records import Record, recorded
from pelican_lib.reporting.intervals import Estimate, accuracy, mean

SEEN_ENOUGH = 95  # below this on the seen test, a gap on the unseen one may be lack of training


def shipped(task: str) -> list[Record]:
    """The records of one of ``study.SERIES``. One that ends in ``-more`` adds arms to a seed."""
    prefix = f"arithmetic-{task}-"
    found = recorded(prefix)
    return [found[name] for name in found if re.fullmatch(r"\d+(-more)?", name[len(prefix) :])]


def seeds(records: Sequence[Record], *arms: str) -> set[int]:
    """The seeds in which all of these arms were trained."""
    trained = {(r.settings["seed"], arm) for r in records for arm in r.settings["arms"]}
    return {seed for seed, _ in trained if all((seed, arm) in trained for arm in arms)}


def having(records: Sequence[Record], *arms: str) -> list[Record]:
    """The records of the seeds in which all of these arms were trained."""
    complete = seeds(records, *arms)
    return [record for record in records if record.settings["seed"] in complete]


def answers(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each seed, arm and problem, with ``correct``. The baseline is ``always 0``.

    ``shown_whole`` says whether multi-step data ever write the problem's pattern as one equation.
    Of two records that have the same seed and arm, the first counts.
    """
    frames = []
    for record in records:
        outcomes = record["outcomes"].assign(**{"always 0": 0}).reset_index(names="problem")
        arms = [arm for arm in (*ALL_ARMS, "always 0") if arm in outcomes]
        kept = [column for column in outcomes if column not in arms]
        long = outcomes.melt(kept, arms, var_name="arm", value_name="predicted")
        frames.append(long.assign(seed=record.settings["seed"]))
    table = pd.concat(frames).drop_duplicates(["seed", "arm", "problem"], ignore_index=True)
    patterns = {text: "".join(text.split()[1::2]) for text in table.expression.unique()}
    table["pattern"] = table.expression.map(patterns)
    return table.assign(
        correct=table.predicted == table.answer,
        shown_whole=table.pattern.map({p: can_merge_fully(p) for p in set(patterns.values())}),
    )


def score(table: pd.DataFrame, arm: str, test: str) -> Estimate | None:
    """An arm's accuracy in points, if it has any such problems."""
    rows = table[(table.arm == arm) & (table.test == test)]
    return accuracy(rows.correct, rows.seed).percent() if len(rows) else None


def lead(table: pd.DataFrame, arm: str, over: str, test: str = "unseen") -> Estimate:
    """By how many points one arm beats another on the same problems.

    The interval is over seeds. With one seed it is over problems, and leaves out training's luck.
    """
    rows = table[table.test == test]
    wide = rows.pivot_table("correct", ["seed", "problem"], "arm")[[arm, over]].dropna()
    seeds = wide.index.get_level_values("seed")
    gap = mean(wide[arm] - wide[over], seeds if seeds.nunique() > 1 else None)
    return gap.within(-1, 1).percent()
