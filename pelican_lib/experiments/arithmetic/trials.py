"""An arithmetic run's outcomes as trials: a row for each arm and problem."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pelican_lib.arithmetic.equations import can_merge_fully
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS
from pelican_lib.experiments.experiment import Comparable, task_of
from pelican_lib.records import Record
from pelican_lib.studies import estimates

ALWAYS_0 = "always 0"  # the best constant guess, as a column of credits
_ONLY_OPERATORS = str.maketrans("", "", "0123456789 ")


def read(record: Record) -> pd.DataFrame:
    """A run's trials.

    ``shown_whole`` says whether multi-step data ever write the problem's pattern as one equation.
    """
    table = record["outcomes"]
    pattern = table["expression"].str.translate(_ONLY_OPERATORS)
    question = table[["test", "expression", "answer"]]
    repeat = question.groupby(["test", "expression"]).cumcount()  # the seen test has a few
    problems = table[["test", "expression", "answer", "in_training"]].assign(
        pattern=pattern,
        shown_whole=pattern.map({each: can_merge_fully(each) for each in pattern.unique()}),
        problem=estimates.identify(question.assign(repeat=repeat)),
        **{ALWAYS_0: table["answer"] == 0},
    )
    arms = sorted(record.arms, key=ALL_ARMS.index)  # the first is the baseline of `compare`
    parts = [problems.assign(arm=arm, credit=table[arm] == table["answer"]) for arm in arms]
    return pd.concat(parts, ignore_index=True)


def comparable(record: Record) -> Comparable:
    """The seen and the unseen test."""
    task = task_of(record, "modulus", "numbers", "operators", "low_range", "high_range")
    return Comparable(read(record).assign(x=np.nan), task)


def select(trials: pd.DataFrame, arm: str, test: str = "unseen") -> pd.DataFrame:
    """One arm's answers to one test."""
    return estimates.where(trials, {"arm": arm, "test": test})


def describe(records: Sequence[Record]) -> str:
    """The size of some runs of one variant."""
    settings, parameters = records[0].settings, records[0].facts["parameters"]
    return (
        f"{settings['numbers']} numbers modulo {settings['modulus']}, "
        f"{parameters / 1e6:.1f}M parameters"
    )
