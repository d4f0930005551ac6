"""Comparisons that give a value, a lead and a control. The ledger itself uses ``evidence``."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pelican_lib.experiments.calcutec.estimates import accuracy, difference, lead, select
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.rules import MARGIN

Judgement = tuple[Estimate, Estimate, str]


@dataclass(frozen=True)
class Row:
    """``judge`` takes each variant's outcomes. It gives the value, the lead, and the control."""

    id: str
    claim: str
    paper_value: float | str | None
    rule: str
    judge: Callable[..., Judgement]
    variants: tuple[str, ...] = ("main",)


def over_overlap(
    outcomes: pd.DataFrame, shots: int = 16, column: str = "r1r2", **cell: Any
) -> Judgement:
    """Plain accuracy against the overlap rule."""
    rows = select(outcomes, "plain", shots, **cell)
    gap = lead(rows, column)
    return accuracy(rows, column), gap, f"overlap {accuracy(rows, 'overlap')}; lead {gap:+.1f}"


def versus(first: pd.DataFrame, second: pd.DataFrame, name: str) -> Judgement:
    """One set of outcomes against another, which is called ``name``."""
    gap = difference(first, second)
    return accuracy(first), gap, f"{name} {accuracy(second)}; lead {gap:+.1f}"


def chain_over_plain(outcomes: pd.DataFrame, **cell: Any) -> Judgement:
    """Chain of thought against plain prompts, at 4 shots."""
    chain, plain = (select(outcomes, format, 4, **cell) for format in ("chain", "plain"))
    value, gap, control = versus(chain, plain, "plain")
    return value, gap, f"{control}; last-step overlap {accuracy(chain, 'overlap')}"


def over_variant(name: str) -> Callable[..., Judgement]:
    """A judge of one variant against another, on plain 16-shot single tasks."""
    return lambda a, b: versus(select(a, "plain", 16), select(b, "plain", 16), name)


def rare_verbalizers(outcomes: pd.DataFrame) -> Judgement:
    """The loss from rare verbalizers, shifted so that a loss within the margin is a lead."""
    rows = select(outcomes, "plain", 16, kind=None)
    gap = lead(rows, "r3r4", "r1r2")
    shifted = replace(gap, low=gap.low + MARGIN)
    return accuracy(rows, "r3r4"), shifted, f"r1, r2 {accuracy(rows)}; difference {gap:+.1f}"
