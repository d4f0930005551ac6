"""The ledger's rows for the paper's Tables 1, 5 and 6 and Figures 2 and 5 to 9, and our controls.

Each row names the variants that it needs and a judge, which returns the value to show and the
lead that decides the verdict.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import pandas as pd

from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.estimates import accuracy, difference, lead, select
from pelican_lib.experiments.calcutec.exam import HEADLINE
from pelican_lib.experiments.calcutec.tables import PAPER_TABLE_5
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, effect, holds

MARGIN = 5
TABLE_OF = {"branching-3": 1, "balanced-4": 5}
ABOVE_ZERO = "by a lead whose whole 95% interval is above 0"
BEATS_OVERLAP = f"The model beats the overlap rule on the same prompts, {ABOVE_ZERO}."
UNDECIDED = "The lead is above 0 but within its interval: we neither show it nor rule it out."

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


def _chain_row(where: str, kind: str, shape: str, variant: str = "main") -> Row:
    plain, chain = PAPER_TABLE_5[shape, kind][:2]
    name = f"table-{TABLE_OF[shape]}-chain-{kind}"
    return Row(
        name if variant == "main" else f"{name}-{variant}",
        f"Chain of thought beats plain prompts {where}.",
        f"{chain} against {plain}",
        f"Chain of thought beats plain prompts on the same tasks, {ABOVE_ZERO}.",
        partial(chain_over_plain, kind=kind, shape=shape),
        (variant,),
    )


ROWS = [
    Row(
        "figure-2-learning",
        "A model trained on Calcutec learns single tasks in context (16 shots).",
        "a rising curve",
        BEATS_OVERLAP,
        over_overlap,
    ),
    Row(
        "figure-2-learning-tuned",
        "A model whose recipe was tuned on validation tasks learns single tasks too (16 shots).",
        "a rising curve",
        BEATS_OVERLAP,
        over_overlap,
        ("tuned",),
    ),
    Row(
        "figure-2-shots",
        "In-context accuracy rises with the count of demonstrations.",
        "a rising curve",
        f"16 shots beat 2 shots on single tasks, {ABOVE_ZERO}.",
        lambda o: versus(select(o, "plain", 16), select(o, "plain", 2), "2 shots"),
    ),
    Row(
        "figure-2-rare-verbalizers",
        "The rare verbalizers r3, r4 work about as well as r1, r2 (16 shots, all kinds of task).",
        "similar curves",
        f"The 95% interval of the difference rules out a loss of {MARGIN} points or more.",
        rare_verbalizers,
    ),
    Row(
        "figure-2-unseen-pairs",
        "The model learns classes that no pronoun ever meant (unseen doubles, 16 shots).",
        "similar to seen pairs",
        BEATS_OVERLAP,
        partial(over_overlap, kind="double-unseen"),
    ),
    Row(
        "figure-2-triples",
        "The model learns classes of three atoms (16 shots).",
        "above chance",
        BEATS_OVERLAP,
        partial(over_overlap, kind="triple"),
    ),
    *(
        Row(
            f"table-1-plain-{kind}",
            f"The model learns {kind} tasks from 4 plain demonstrations.",
            PAPER_TABLE_5["branching-3", kind][0],
            BEATS_OVERLAP,
            partial(over_overlap, shots=4, kind=kind),
        )
        for kind in ("single", "double", "triple")
    ),
    *(
        _chain_row(f"on {kind} tasks ({shape} inputs, 4 shots)", kind, shape)
        for shape, kind in PAPER_TABLE_5
    ),
    _chain_row("with the tuned recipe too (single tasks, 4 shots)", *HEADLINE, "tuned"),
    _chain_row("in a world of 64 atoms (single tasks, 4 shots)", *HEADLINE, "64-atoms"),
    _chain_row(
        "with 64 atoms and twice the width (single tasks, 4 shots)", *HEADLINE, "64-atoms-wide"
    ),
    Row(
        "table-6",
        "Chain of thought gains from 2 to 4 demonstrations (single tasks).",
        "89.5 against 49.1",
        f"4 shots beat 2 shots, {ABOVE_ZERO}.",
        lambda o: versus(select(o, "chain", 4), select(o, "chain", 2), "2 shots"),
    ),
    Row(
        "figure-5-balanced",
        "The model learns from inputs with balanced proofs, an unseen process (single, 16 shots).",
        "similar to branching inputs",
        BEATS_OVERLAP,
        partial(over_overlap, shape="balanced-4"),
    ),
    Row(
        "figure-5-length",
        "Branching inputs of 3 premises are easier than those of 4 (single, 16 shots).",
        "3 premises are easier",
        f"3 premises beat 4, {ABOVE_ZERO}.",
        lambda o: versus(
            select(o, "plain", 16), select(o, "plain", 16, shape="branching-4"), "4 premises"
        ),
    ),
    Row(
        "figure-6",
        "In-context learning appears when no step is skipped (single, 16 shots).",
        "curves only",
        BEATS_OVERLAP,
        over_overlap,
        ("no-skip",),
    ),
    Row(
        "figure-7",
        "In-context learning doesn't need the first step to be rewritten (single, 16 shots).",
        "similar to Figure 5",
        BEATS_OVERLAP,
        over_overlap,
        ("no-rewrite",),
    ),
    Row(
        "figure-8",
        "In-context learning depends on the size of the corpus (single, 16 shots).",
        "curves only",
        f"The whole corpus beats a tenth of it, {ABOVE_ZERO}.",
        over_variant("a tenth of the documents"),
        ("main", "tenth"),
    ),
    Row(
        "figure-9",
        "Deeper models learn better in context (single, 16 shots).",
        "deeper is better",
        f"5 layers beat 3, {ABOVE_ZERO}.",
        over_variant("3 layers"),
        ("layers-5", "layers-3"),
    ),
    Row(
        "figure-9-global-layers",
        "Models with more layers that see the whole prompt learn better (single, 16 shots).",
        "deeper is better",
        f"6 layers beat 2, {ABOVE_ZERO}.",
        over_variant("2 layers"),
        ("layers-6", "layers-2"),
    ),
    *(
        Row(
            f"cause-{variant}",
            f"In-context learning comes from {cause} (single, 16 shots).",
            "argued, not tested",
            f"The ordinary corpus beats one with {study.VARIANTS[variant].label}, {ABOVE_ZERO}.",
            over_variant(study.VARIANTS[variant].label),
            ("main", variant),
        )
        for variant, cause in {
            "no-pronouns": "words whose meaning changes between documents",
            "unstable": "meanings that hold throughout a document, Assumption 3.3",
            "broken": "paragraphs that obey the rules, Assumption 3.2",
        }.items()
    ),
]


def claims() -> list[Claim]:
    """Every row, judged on the records that exist."""
    outcomes = cache(study.table)
    at_scale = (_paper_world(outcomes, shape, kind) for shape, kind in PAPER_TABLE_5)
    return [*(_judge(row, outcomes) for row in ROWS), *at_scale]


def _judge(row: Row, outcomes: Callable[[str], pd.DataFrame | None]) -> Claim:
    missing = [variant for variant in row.variants if outcomes(variant) is None]
    command = " && ".join(
        study.command(variant, seed)
        for variant in missing or row.variants
        for seed in range(study.VARIANTS[variant].seeds)
    )
    claim = Claim(f"calcutec-{row.id}", PELICAN_SOUP, row.claim, row.paper_value, row.rule, command)
    if missing:
        labels = "; ".join(study.VARIANTS[variant].label for variant in missing)
        return replace(claim, note=f"It needs a model that has not been trained: {labels}.")
    value, gap, control = row.judge(*map(outcomes, row.variants))
    return replace(
        claim,
        value=value,
        control=control,
        setting=_setting(*row.variants),
        verdict=effect(gap, paper_scale=False),
        note=UNDECIDED if gap.low <= 0 < gap.value else "",
    )


def _paper_world(outcomes: Callable[[str], pd.DataFrame | None], shape: str, kind: str) -> Claim:
    """One of the paper's accuracies for chains of thought, against a model in its own world."""
    target = PAPER_TABLE_5[shape, kind][1]
    name = f"calcutec-table-{TABLE_OF[shape]}-paper-world"
    claim = Claim(
        name if kind == "single" else f"{name}-{kind}",
        PELICAN_SOUP,
        f"In the world of 100 atoms, 4-shot chain of thought solves {kind} tasks ({shape} inputs).",
        target,
        f"The 95% interval reaches {target}.",
        study.command("paper-world"),
    )
    for variant in study.PAPER_WORLD:
        table = outcomes(variant)
        if table is not None and len(select(table, "chain", 4, kind=kind, shape=shape)):
            value, _, control = chain_over_plain(table, kind=kind, shape=shape)
            return replace(
                claim,
                command=study.command(variant),
                value=value,
                control=control,
                setting=f"{study.VARIANTS[variant].label}: {_setting(variant)}",
                verdict=holds(value.high >= target, paper_scale=True),
            )
    return replace(claim, note="It needs a model that has been trained in this world.")


def _setting(*variants: str) -> str:
    first, seeds = study.runs(variants[0])[0], min(len(study.runs(v)) for v in variants)
    return (
        f"{first.settings['atoms']} atoms, {first.facts['parameters'] / 1e6:.1f}M parameters, "
        f"{first.facts['trained_tokens'] / 1e6:.1f}M tokens, "
        + (
            f"{seeds} seeds"
            if seeds > 1
            else "one training seed, so the interval covers tasks only"
        )
    )
