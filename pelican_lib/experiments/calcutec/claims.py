"""The ledger's rows for the paper's Tables 1, 5 and 6 and Figures 2 and 5 to 9, and our controls.

The main models' rows are here. An ablation's are beside its settings, in ``ablations``.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from pelican_lib.experiments.calcutec import paper
from pelican_lib.experiments.calcutec.ablations import (
    ABLATIONS,
    DEEP,
    DEPTH_2,
    PLAIN_SHOTS,
    READINGS,
    Contrast,
)
from pelican_lib.experiments.calcutec.paper import KINDS, Printed
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.summaries import heading
from pelican_lib.experiments.calcutec.trials import paper_margin
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import CanHappen, Cell, CountedSeeds, Lead, Score
from pelican_lib.studies.evidence import Test
from pelican_lib.studies.rules import MARGIN, Alike, Beats, Happens, LearnsMoreOften, Reaches, Rule
from pelican_lib.studies.selection import Constant, Selection

CHAPTER = "05_in_context"
CHANCE = Constant("chance", 50)
_THREE_PREMISES = (
    "The paper doesn't say how many premises its inputs have. With three, our chains of thought "
    "match its Table 1 but our plain prompts lie well above it, so that reading gives no verdict."
)
_FLOOR = CHANCE.points + MARGIN
_SINGLE = {"format": "plain", "shots": PLAIN_SHOTS, "kind": "single", "shape": "branching-3"}


def prompts(variant: str, label: str = "model", **where: Any) -> Selection:
    """A variant's answers: by default to plain prompts of single, branching-3 tasks."""
    return Selection(label, STUDY, variant, _SINGLE | where)


def _overlap(model: Selection) -> Selection:
    return model.but("overlap rule", scores=("overlap",))


def _under_each_reading(test: Callable[[str], Test]) -> dict[str, Test]:
    return {reading: test(variant) for variant, reading in READINGS.items()}


def _figure(
    name: str,
    text: str,
    paper_value: str,
    rule: Rule,
    first: dict[str, Any],
    second: dict[str, Any] | None = None,
) -> Claim:
    """A finding of Figure 2 or 5, which print no values. With no ``second`` it is over chance."""

    def test(variant: str) -> Test:
        # We moved from 16 shots to 8 after seeing the models of depth 2.
        seen = ABLATIONS[DEPTH_2].seeds if variant == DEPTH_2 else 0
        model = replace(prompts(variant, kind=None), seen_seeds=seen)
        own = model.but(**first)
        if second is None:
            return Lead(first=own, rivals=(CHANCE,), rule=rule, baselines=(_overlap(own),))
        rivals = (model.but(**second),)
        return Lead(first=own, rivals=rivals, rule=rule, floor=_FLOOR, margin=paper_margin)

    rival = second["label"] if second else CHANCE.label
    measure = f"lead over {rival} in points, with {PLAIN_SHOTS} plain shots"
    return Claim(f"calcutec-{name}", text, measure, _under_each_reading(test), CHAPTER, paper_value)


def _matching(table: Sequence[Printed], **wanted: Sequence[Any]) -> list[Printed]:
    return [cell for cell in table if all(getattr(cell, k) in v for k, v in wanted.items())]


def _mean(cells: Sequence[Printed]) -> float:
    return round(fmean(cell.accuracy for cell in cells), 1)


def _answers_to(cells: Sequence[Printed], variant: str, label: str = "model") -> Selection:
    """A variant's answers to all the prompts that some cells cover."""

    def values(field: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(getattr(cell, field) for cell in cells))

    where = {field: values(field) for field in ("format", "shots", "kind", "shape")}
    return Selection(label, STUDY, variant, where, scores=values("verbalizers"))


def _table(name: str, text: str, printed: Sequence[Printed]) -> Claim:
    """A row on the mean of some of the paper's cells."""
    in_table_1 = all(cell.shape == "branching-4" for cell in printed)
    cells = tuple(
        Cell(
            f"{cell.shape}, {cell.kind}, {cell.verbalizers}, {cell.shots} shots",
            cell.accuracy,
            {"shape": cell.shape, "kind": cell.kind, "shots": cell.shots}
            | {"score": cell.verbalizers},
        )
        for cell in printed
    )

    def test(variant: str) -> Test:
        model = _answers_to(printed, variant)
        shorter = model.but("model on three premises", shape="branching-3")
        return Score(
            first=model,
            rule=Reaches(_mean(printed)),
            chance=CHANCE.points,
            margin=paper_margin,
            cells=cells if len(cells) > 1 else (),
            baselines=(_overlap(model), shorter) if in_table_1 else (_overlap(model),),
        )

    measure = "accuracy in per cent, on inputs of four premises"
    tests = _under_each_reading(test)
    note = _THREE_PREMISES if in_table_1 else ""
    return Claim(f"calcutec-{name}", text, measure, tests, CHAPTER, _mean(printed), note=note)


def _chains_over_plain() -> Claim:
    table_1 = _matching(paper.TABLE_5, shape=["branching-4"], verbalizers=["r1r2"])
    chains, plain = (_matching(table_1, format=[format]) for format in ("chain", "plain"))
    effect = round(_mean(chains) - _mean(plain), 1)

    def test(variant: str) -> Test:
        first, rival = _answers_to(chains, variant, "chains"), _answers_to(plain, variant, "plain")
        return Lead(first=first, rivals=(rival,), rule=Beats(effect), floor=_FLOOR)

    text = "Table 1: chains of thought beat plain demonstrations."
    measure = "lead in points, with 4 shots"
    return Claim(
        "calcutec-table-1-chain", text, measure, _under_each_reading(test), CHAPTER, effect
    )


def _over_overlap(name: str, text: str, model: Selection) -> Claim:
    test = Lead(first=model, rivals=(_overlap(model),), rule=Beats())
    measure = f"lead in points, on single branching-3 tasks, where {READINGS[model.variant]}"
    return Claim(f"calcutec-{name}", text, measure, test, CHAPTER, whose="ours")


def _contrast(variant: str, row: Contrast) -> Claim:
    format, shots = row.test
    usual = prompts(variant, format=format, shots=shots, shape=row.shapes, replicate=row.seeds)
    own = usual.but(ABLATIONS[variant].label, scores=(row.reading,))
    own = replace(own, seen_seeds=row.seen_seeds)

    test: Test
    if isinstance(row.rule, Happens):
        what, test = "count of seeds that beat chance", CanHappen(first=own, rival=CHANCE)
    else:
        assert row.rival is not None
        rival = usual.but(ABLATIONS[row.rival].label, variant=row.rival)
        first, second = (own, rival) if row.ahead else (rival, own)
        what = f"lead in points of {first.label}"
        if isinstance(row.rule, LearnsMoreOften):
            test = CountedSeeds(first=first, rival=second, threshold="overlap")
        else:
            test = Lead(
                first=first,
                rivals=(second,),
                rule=row.rule,
                floor=_FLOOR,
                across_precisions=row.across_precisions,
            )
    measure = f"{what}, on single {' and '.join(row.shapes)} tasks ({heading(*row.test)})"
    name = f"calcutec-{row.id}"
    return Claim(name, row.claim, measure, test, row.chapter, row.paper_value, row.whose)


_CHAINS = _matching(paper.TABLE_5, format=["chain"])
_TABLE_1_CHAINS = _matching(_CHAINS, shape=["branching-4"])

CLAIMS = [
    _table(
        "table-1-plain",
        "Tables 1 and 5: 4 plain demonstrations teach a task a little.",
        _matching(paper.TABLE_5, format=["plain"]),
    ),
    _table(
        "table-1-paper-world",
        "Table 1: 4 demonstrations with chains of thought solve single tasks.",
        _matching(_TABLE_1_CHAINS, verbalizers=["r1r2"], kind=KINDS[:1]),
    ),
    _table(
        "table-1-paper-world-compound",
        "Table 1: 4 demonstrations with chains of thought solve most doubles and triples.",
        _matching(_TABLE_1_CHAINS, verbalizers=["r1r2"], kind=KINDS[1:]),
    ),
    _table(
        "table-1-rare-verbalizers",
        "Table 1: chains of thought work with the rare verbalizers r3, r4 too.",
        _matching(_TABLE_1_CHAINS, verbalizers=["r3r4"]),
    ),
    _chains_over_plain(),
    _table(
        "table-5-paper-world",
        "Table 5: chains of thought work on balanced proofs too.",
        _matching(_CHAINS, shape=["balanced-4"], verbalizers=["r1r2"]),
    ),
    _table(
        "table-6",
        "Table 6: chains of thought work with 2, 4 and 6 demonstrations, on average.",
        paper.TABLE_6,
    ),
    _figure(
        "figure-2-learning",
        "Figure 2: a model trained on Calcutec learns in context, and so beats chance.",
        "above chance",
        Beats(),
        {},
    ),
    _figure(
        "figure-2-shots",
        "Figure 2: accuracy rises with the count of demonstrations.",
        "a rising curve",
        Beats(),
        {"label": f"{PLAIN_SHOTS} shots"},
        {"label": "2 shots", "shots": 2},
    ),
    _figure(
        "figure-2-rare-verbalizers",
        "Figure 2: the rare verbalizers r3, r4 work like the common r1, r2.",
        "similar",
        Alike(),
        {"label": "r3, r4", "scores": ("r3r4",)},
        {"label": "r1, r2"},
    ),
    _figure(
        "figure-2-unseen-pairs",
        "Figure 2: pairs of atoms that no pronoun ever meant are learnt like those that one did.",
        "similar",
        Alike(),
        {"label": "unseen", "kind": "double-unseen"},
        {"label": "seen", "kind": "double"},
    ),
    _figure(
        "figure-2-triples",
        "Figure 2: the model even learns classes of three atoms, and beats chance there.",
        "above chance",
        Beats(),
        {"kind": "triple"},
    ),
    _figure(
        "figure-5-balanced",
        "Figure 5: inputs with balanced proofs, an unseen process, are learnt no worse.",
        "similar",
        Reaches(0),
        {"label": "balanced", "shape": "balanced-4"},
        {"label": "branching-3"},
    ),
    _figure(
        "figure-5-length",
        "Figure 5: branching inputs of 3 premises are easier than those of 4.",
        "easier",
        Beats(),
        {"label": "3 premises"},
        {"label": "4 premises", "shape": "branching-4"},
    ),
    _over_overlap(
        "plain-over-overlap",
        f"With {PLAIN_SHOTS} plain shots, the model beats a rule that counts shared atoms.",
        prompts(DEEP),
    ),
    _over_overlap(
        "chains-on-new-queries",
        "With 4 chains of thought, it beats such a rule on premises that it has never read.",
        prompts(DEPTH_2, format="chain", shots=4, opening="new"),
    ),
    *(_contrast(name, row) for name, each in ABLATIONS.items() for row in each.rows),
]
