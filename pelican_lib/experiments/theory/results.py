"""The estimates that both the figures and the ledger take from a record's tables."""

import numpy as np
import pandas as pd

from pelican_lib.studies import intervals
from pelican_lib.studies.intervals import Estimate

ROUNDING = 1e-7  # what 10,000 additions of logarithms may leave over


def curve(table: pd.DataFrame, quantity: str, sign: int = 1) -> tuple[list[int], list[Estimate]]:
    """One quantity of the tables ``terms`` or ``priors`` against T. ``sign`` −1 negates it."""
    rows = table[table["quantity"] == quantity]
    bounds = np.sort(sign * rows[["low", "high"]].to_numpy())
    return list(rows["examples"]), [
        Estimate(sign * value, low, high, n)
        for value, (low, high), n in zip(rows["value"], bounds, rows["n"], strict=True)
    ]


def final_losses(priors: pd.DataFrame) -> dict[str, Estimate]:
    """Each verbalizer's loss, summed over a whole prompt."""
    groups = priors.groupby("verbalizer", sort=False)
    return {str(name): curve(rows, "loss")[1][-1] for name, rows in groups}


def priors_are_ordered(priors: pd.DataFrame) -> bool:
    """Whether natural, arbitrary and flipped verbalizers cost more in turn, beyond doubt."""
    loss = final_losses(priors)
    return (
        loss["natural"].high < loss["arbitrary"].low
        and loss["arbitrary"].high < loss["flipped"].low
    )


def theorem_holds(proofs: pd.DataFrame) -> bool:
    """Whether the identity and the bound hold after every example, in every random world."""
    return proofs["residual"].max() < ROUNDING and proofs["theorem_slack"].min() > -ROUNDING


def corollary_holds(proofs: pd.DataFrame, input_term: pd.DataFrame) -> bool:
    """Whether the divergence form and Eq. 2 hold exactly, and Monte Carlo agrees."""
    ways = input_term.set_index("method").to_dict("index")
    return (
        proofs["divergence_error"].max() < ROUNDING
        and proofs["corollary_slack"].min() > -ROUNDING
        and ways["Monte Carlo"]["low"] < ways["every prompt"]["value"] < ways["Monte Carlo"]["high"]
    )


def running_losses(calcutec: pd.DataFrame) -> pd.DataFrame:
    """The table ``calcutec`` summed along each prompt, with the reader's bound on that prompt."""
    steps = calcutec.assign(format=calcutec["network"] - calcutec["choice"], coin=np.log(2))
    summed = ["input_term", "reader", "network", "choice", "format", "coin"]
    sums = steps.groupby("task")[summed].cumsum().join(steps[["task", "example", "prior_term"]])
    return sums.assign(bound=-sums["prior_term"] - sums["input_term"])


def reader_is_bounded(calcutec: pd.DataFrame) -> bool:
    """Whether the exact reader keeps within Theorem 4.1 after every Calcutec example."""
    sums = running_losses(calcutec)
    return bool((sums["reader"] <= sums["bound"] + ROUNDING).all())


def total_losses(calcutec: pd.DataFrame) -> dict[str, Estimate]:
    """Each running sum at the end of a prompt, over tasks."""
    last = running_losses(calcutec).groupby("task").last().drop(columns="example")
    return {str(name): intervals.mean(values) for name, values in last.items()}


def network_is_above(calcutec: pd.DataFrame) -> bool:
    """Whether the network's total loss is above the reader's bound, beyond doubt."""
    total = total_losses(calcutec)
    return total["network"].low > total["bound"].high


def late_loss(calcutec: pd.DataFrame, column: str, *, repeat: bool | None = None) -> Estimate:
    """The loss per example in a prompt's second half, on repeated inputs, new ones or both."""
    rows = calcutec[calcutec["example"] > calcutec["example"].max() / 2]
    if repeat is not None:
        rows = rows[rows["repeat"] == repeat]
    return intervals.mean(rows[column], rows["task"])
