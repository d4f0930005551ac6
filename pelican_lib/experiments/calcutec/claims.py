"""The ledger's rows for the paper's Tables 1, 5 and 6 and Figures 2 and 5 to 9, and our controls.

The main model's rows are here. An ablation's are beside its settings, in ``ablations``.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.ablations import ABLATIONS, CHANCE, MAIN, Contrast
from pelican_lib.experiments.calcutec.estimates import (
    accuracy,
    difference,
    error_of_five_tasks,
    lead,
    select,
)
from pelican_lib.experiments.calcutec.evidence import Measured, Outcomes, cells, closest
from pelican_lib.experiments.calcutec.judges import (  # noqa: F401 (they were defined here)
    Row,
    chain_over_plain,
    over_overlap,
    over_variant,
    rare_verbalizers,
    versus,
)
from pelican_lib.experiments.calcutec.summaries import PAPER_TABLE_5, PAPER_TABLE_6, heading
from pelican_lib.reporting.findings import Finding, judge
from pelican_lib.reporting.rules import MARGIN, Alike, Beats, Reaches, Rule
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim

KINDS = ["single", "double", "triple"]
LEAD = "lead in points"
_AT_THE_FLOOR = "Both sides are at chance, so the test can't tell them apart"

# The closest setting comes first. An accuracy that the paper prints means nothing in another world.
IN_THE_PAPERS_WORLD = (MAIN,)
ANYWHERE = (MAIN, "main")

# The ids that have merged into each row.
_WHERE = ("", "-tuned", "-64-atoms", "-64-atoms-wide")
_FORMERLY = {
    "figure-2-learning": ["figure-2-learning-tuned"],
    "table-1-plain": [f"table-1-plain-{kind}" for kind in KINDS],
    "table-1-paper-world-compound": [f"table-1-paper-world-{kind}" for kind in KINDS[1:]],
    "table-5-paper-world": [f"table-5-paper-world-{kind}" for kind in KINDS[1:]],
    "table-1-chain": [
        *(f"table-1-chain-single{where}" for where in _WHERE[1:]),
        *(f"table-{number}-chain-{kind}" for number in (1, 5) for kind in KINDS),
    ],
}


def claims() -> list[Claim]:
    """Every row, judged on the records that exist."""
    outcomes = cache(study.table)
    contrasts = [
        _contrast(outcomes, name, row) for name, each in ABLATIONS.items() for row in each.rows
    ]
    findings = [*_curves(outcomes), *_tables(outcomes), *contrasts, *_ours(outcomes)]
    return [judge(finding, PELICAN_SOUP) for finding in findings]


def _curves(outcomes: Outcomes) -> Iterator[Finding]:
    """Figures 2 and 5, read at 16 plain shots. They print no values."""
    row = partial(_main_row, outcomes, measure=f"{LEAD}, with 16 plain shots")

    def cell(table: pd.DataFrame, shots: int = 16, **where: Any) -> pd.DataFrame:
        where.setdefault("kind", None)
        return cells(table, "plain", shots, **where)

    yield row(
        "figure-2-learning",
        "Figure 2: a model trained on Calcutec learns in context, and so beats chance.",
        "above chance",
        Beats(),
        lambda o: _over_chance(cell(o)),
    )
    yield row(
        "figure-2-shots",
        "Figure 2: accuracy rises with the count of demonstrations, in a trend like exp(c/T).",
        "a rising curve",
        Beats(),
        lambda o: _versus(cell(o), "16 shots", cell(o, 2), "2 shots"),
        formerly=("theory-accuracy",),
    )
    yield row(
        "figure-2-rare-verbalizers",
        "Figure 2: the rare verbalizers r3, r4 work like the common r1, r2.",
        "similar",
        Alike(),
        lambda o: _versus(cell(o, reading="r3r4"), "r3, r4", cell(o), "r1, r2", "r3r4"),
    )
    yield row(
        "figure-2-unseen-pairs",
        "Figure 2: pairs of atoms that no pronoun ever meant are learnt like those that one did.",
        "similar",
        Alike(),
        lambda o: _versus(cell(o, kind="double-unseen"), "unseen", cell(o, kind="double"), "seen"),
    )
    yield row(
        "figure-2-triples",
        "Figure 2: the model even learns classes of three atoms, and beats chance there.",
        "above chance",
        Beats(),
        lambda o: _over_chance(cell(o, kind="triple")),
    )
    yield row(
        "figure-5-balanced",
        "Figure 5: inputs with balanced proofs, an unseen process, are learnt no worse.",
        "similar",
        Reaches(0),
        lambda o: _versus(cell(o, shape="balanced-4"), "balanced", cell(o), "branching"),
    )
    yield row(
        "figure-5-length",
        "Figure 5: branching inputs of 3 premises are easier than those of 4.",
        "easier",
        Beats(),
        lambda o: _versus(cell(o), "3 premises", cell(o, shape="branching-4"), "4 premises"),
    )


def _tables(outcomes: Outcomes) -> Iterator[Finding]:
    """Tables 1, 5 and 6. A row of several kinds of task is their mean."""

    def printed(place: int, kinds: list[str], shape: str = "branching-3") -> float:
        return round(float(np.mean([PAPER_TABLE_5[shape, kind][place] for kind in kinds])), 1)

    def score(name: str, claim: str, value: float, column: str = "r1r2", **cell: Any) -> Finding:
        rows = pd.DataFrame() if (table := outcomes(MAIN)) is None else select(table, **cell)
        error = error_of_five_tasks(rows, column) if len(rows) and column in rows else 0
        rule = Reaches(value, max(MARGIN, round(error, 1)))
        return _main_row(
            outcomes,
            name,
            claim,
            value,
            rule,
            lambda o: _by_kind(cells(o, **cell, reading=column), column),
            measure="accuracy in per cent",
            models=IN_THE_PAPERS_WORLD,
        )

    chains: dict[str, Any] = {"format": "chain", "shots": 4}
    yield score(
        "table-1-plain",
        "Table 1: 4 plain demonstrations teach single tasks a little.",
        printed(0, KINDS[:1]),
        format="plain",
        shots=4,
    )
    solves = "4 demonstrations with chains of thought solve"
    yield score(
        "table-1-paper-world", f"Table 1: {solves} single tasks.", printed(1, KINDS[:1]), **chains
    )
    yield score(
        "table-1-paper-world-compound",
        f"Table 1: {solves} most doubles and triples.",
        printed(1, KINDS[1:]),
        kind=KINDS[1:],
        **chains,
    )
    yield score(
        "table-1-rare-verbalizers",
        "Table 1: chains of thought work with the rare verbalizers r3, r4 too.",
        printed(3, KINDS),
        "r3r4",
        kind=KINDS,
        **chains,
    )
    effect = round(printed(1, KINDS) - printed(0, KINDS), 1)
    yield _main_row(
        outcomes,
        "table-1-chain",
        "Table 1: chains of thought beat plain demonstrations.",
        effect,
        Beats(effect),
        lambda o: _versus(
            cells(o, "chain", 4, kind=KINDS), "chains", cells(o, "plain", 4, kind=KINDS), "plain"
        ),
        measure=f"{LEAD}, with 4 shots",
    )
    yield score(
        "table-5-paper-world",
        "Table 5: chains of thought work on balanced proofs too.",
        printed(1, KINDS, "balanced-4"),
        kind=KINDS,
        shape="balanced-4",
        **chains,
    )
    yield score(
        "table-6",
        "Table 6: chains of thought work with 2, 4 and 6 demonstrations, on average.",
        round(float(np.mean(list(PAPER_TABLE_6.values()))), 1),
        format="chain",
        shots=[2, 4, 6],
        kind=KINDS,
    )


def _ours(outcomes: Outcomes) -> Iterator[Finding]:
    def beyond_overlap(rows: pd.DataFrame) -> Measured:
        return lead(rows), f"model: {accuracy(rows)}; overlap rule: {accuracy(rows, 'overlap')}"

    row = partial(_main_row, outcomes, paper_value=None, rule=Beats(), whose="ours", measure=LEAD)
    yield row(
        "plain-over-overlap",
        "With 16 plain demonstrations, the model beats a rule that counts shared atoms.",
        find=lambda o: beyond_overlap(cells(o, "plain", 16)),
    )
    yield row(
        "chains-on-new-queries",
        "With 4 chains of thought, it beats such a rule on premises that it has never read.",
        find=lambda o: beyond_overlap(cells(o, "chain", 4, opening="new")),
    )


def _main_row(
    outcomes: Outcomes,
    name: str,
    claim: str,
    paper_value: float | str | None,
    rule: Rule,
    find: Callable[[pd.DataFrame], Measured],
    *,
    measure: str,
    formerly: tuple[str, ...] = (),
    models: tuple[str, ...] = ANYWHERE,
    **more: Any,
) -> Finding:
    formerly += tuple(f"calcutec-{old}" for old in _FORMERLY.get(name, ()))
    evidence = partial(closest, outcomes, [(model,) for model in models], rule, find)
    finding = Finding(f"calcutec-{name}", claim, measure, paper_value, rule, evidence, **more)
    return replace(finding, formerly=formerly, command=_commands(MAIN))


def _contrast(outcomes: Outcomes, name: str, row: Contrast) -> Finding:
    shapes = [*row.shapes]

    def find(own: pd.DataFrame, rival: pd.DataFrame | None = None) -> Measured:
        rows = cells(own, *row.test, shape=shapes, reading=row.reading)
        if rival is None:
            return _over_chance(rows)
        sides = [
            (rows, ABLATIONS[name].label, row.reading),
            (cells(rival, *row.test, shape=shapes), ABLATIONS[row.rival].label, "r1r2"),
        ]
        (a, first, a_column), (b, second, b_column) = sides if row.ahead else sides[::-1]
        return _versus(a, first, b, second, a_column, b_column)

    models = (name,) if row.rival == CHANCE else (name, row.rival)
    return Finding(
        f"calcutec-{row.id}",
        row.claim,
        f"{LEAD}, on single {' and '.join(shapes)} tasks ({heading(*row.test)})",
        row.paper_value,
        row.rule,
        partial(closest, outcomes, [models], row.rule, find),
        row.whose,
        formerly=row.formerly,
        command=_commands(*models),
    )


def _over_chance(rows: pd.DataFrame) -> Measured:
    control = f"model: {accuracy(rows)}; chance: 50; overlap rule: {accuracy(rows, 'overlap')}"
    return lead(rows.assign(chance=0.5), over="chance"), control


def _versus(
    first: pd.DataFrame,
    name: str,
    second: pd.DataFrame,
    other_name: str,
    column: str = "r1r2",
    other: str = "r1r2",
) -> Measured:
    a, b = accuracy(first, column), accuracy(second, other)
    obstacle = _AT_THE_FLOOR if max(a.value, b.value) < 50 + MARGIN else ""
    return difference(first, second, column, other), f"{name}: {a}; {other_name}: {b}", obstacle


def _by_kind(rows: pd.DataFrame, column: str) -> Measured:
    kinds = rows.groupby("kind", sort=False)
    parts = [f"{kind}: {accuracy(part, column)}" for kind, part in kinds if len(kinds) > 1]
    return accuracy(rows, column), "; ".join([*parts, f"overlap rule: {accuracy(rows, 'overlap')}"])


def _commands(*models: str) -> str:
    seeds = range(min(ABLATIONS[name].seeds for name in models))
    return " && ".join(study.command(name, seed) for name in models for seed in seeds)
