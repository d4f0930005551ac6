"""The models of the paper's world, each with the rows of the ledger that it decides.

A new ablation is one entry here. ``study.missing`` then gives the commands that record it.
"""

from typing import Any, NamedTuple

from pelican_lib.experiments.calcutec.paper import FOUR_PREMISES
from pelican_lib.experiments.calcutec.settings import BUT_TRIPLES
from pelican_lib.studies.claims import Whose
from pelican_lib.studies.rules import Alike, Beats, Happens, LearnsMoreOften, Rule

DEPTH_2 = "study"
DEPTH_2_BF16 = "study-bf16"
DEEP = "study-deep"
READINGS = {
    DEEP: "topics lie two or three steps deep, as Algorithm 1 allows",
    DEPTH_2: "topics lie two steps deep, as appendix F.3 prints",
}
PLAIN_SHOTS = 8  # 16 shots are more paragraphs than a document has

BASE: dict[str, Any] = {
    "atoms": 100,
    "rules_per_atom": 5,
    "min_depth": 5,
    "documents": 50_100,  # the paper's 50,000 to train on, and 100 to validate
    "validation_share": 0.00199,
    "width": 128,
    "heads": 4,
    "batch_size": 32,
    "steps": 5000,
    "learning_rate": 0.01,
    "weight_decay": 0.1,
    "decay_share": 0.8,
    "tasks": 240,
    "headline_queries": 8,
    "probe_tasks": 48,
    "bayes_kinds": BUT_TRIPLES,
}


class Contrast(NamedTuple):
    """A row that sets an ablation against a ``rival``, on single tasks and the same prompts.

    Attributes:
        rival: Another variant, or ``None`` for chance.
        ahead: Whether the rule judges the ablation's lead. By default it judges the rival's.
        test: The format of the prompts, and their count of shots.
        reading: The verbalizers that the ablation is given.
        seen_seeds: How many of the ablation's seeds had been seen when this test was chosen.
        seeds: The only seeds that count on both sides, if they are paired by design.
        across_precisions: Whether the two may have been trained in different precisions.
    """

    id: str
    claim: str
    rule: Rule | Happens | LearnsMoreOften
    paper_value: str | None = None
    whose: Whose = "ours"
    rival: str | None = DEPTH_2_BF16
    ahead: bool = False
    test: tuple[str, int] = ("plain", PLAIN_SHOTS)
    shapes: tuple[str, ...] = ("branching-3",)
    reading: str = "r1r2"
    seen_seeds: int = 0
    seeds: tuple[int, ...] | None = None
    across_precisions: bool = False
    chapter: str = "06_controls"


class Ablation(NamedTuple):
    """Changes to ``BASE``. Each of its ``seeds`` has a knowledge base of its own."""

    label: str
    changes: dict[str, Any]
    seeds: int = 3
    rows: tuple[Contrast, ...] = ()
    ships_model: bool = False


_BF16 = {"precision": "bf16"}
_DEEP = _BF16 | {"topic_depths": (2, 3)}
# Their checkpoints are kept, to find when the circuit appears.
_WATCHED = {"eval_every": 200, "keep_checkpoints": True}
_GPT2 = _BF16 | {"recipe": "paper", "learning_rate": 0.003, "warmup_steps": 300}

# What each model is tested on.
_WHOLE_EXAM = {"control_tasks": 32}
_TWO_SHAPES = ("branching-3", "balanced-4")
_SINGLE_TASKS = {"kinds": ("single",), "shapes": _TWO_SHAPES, "chain_shots": (4,)}
_BRIEF = _SINGLE_TASKS | {"readings": ("r1r2",)}
_EVERY_SHAPE = _BRIEF | {"shapes": ("branching-3", *FOUR_PREMISES)}
_WITH_ATOMS = {"readings": ("r1r2", "atoms")}

_UNSTABLE = "In-context learning needs pronouns that keep their meaning through a document"


def _mends_chains(name: str, claim: str) -> Contrast:
    return Contrast(
        name,
        claim,
        Beats(),
        ahead=True,
        test=("chain", 4),
        shapes=FOUR_PREMISES,
        chapter="05_in_context",
    )


ABLATIONS = {
    DEEP: Ablation(
        "topics two or three steps deep",
        _DEEP | _WATCHED | _WHOLE_EXAM,
        seeds=5,
        ships_model=True,
        rows=(
            _mends_chains(
                "deeper-topics",
                "Chains of thought on four premises gain if some topics lie three steps deep.",
            ),
        ),
    ),
    # At most 30,000 proofs, where a corpus of depth 2 has about 40,000.
    "study-deep-pool": Ablation(
        "deeper topics, from fewer proofs",
        _DEEP | _EVERY_SHAPE | {"proof_pool": 150},
        rows=(
            _mends_chains(
                "depth-not-variety",
                "Deeper topics help even in a corpus with fewer distinct proofs.",
            ),
        ),
    ),
    "study-deep-unstable": Ablation(
        "deeper topics, with unstable pronouns",
        _DEEP | _EVERY_SHAPE | _WATCHED | _WITH_ATOMS | {"pronouns": "unstable"},
        ships_model=True,
        rows=(
            Contrast(
                "cause-unstable-deep",
                f"{_UNSTABLE}, where topics lie two or three steps deep.",
                Beats(),
                rival=DEEP,
            ),
        ),
    ),
    DEPTH_2: Ablation("the ordinary corpus", _WATCHED | _WHOLE_EXAM, seeds=5, ships_model=True),
    DEPTH_2_BF16: Ablation(
        "the ordinary corpus (bf16)",
        _BF16 | _EVERY_SHAPE,
        seeds=5,
        rows=(
            Contrast(
                "precision",
                "A model that is trained in bf16 learns like one that is trained in int16.",
                Alike(),
                rival=DEPTH_2,
                ahead=True,
                seeds=(0, 1, 2),  # a seed has the same corpus, first weights and batches in both
                across_precisions=True,
            ),
        ),
    ),
    "study-unstable": Ablation(
        "unstable pronouns",
        _SINGLE_TASKS | _WATCHED | _WITH_ATOMS | {"pronouns": "unstable"},
        ships_model=True,
        rows=(Contrast("cause-unstable", f"{_UNSTABLE}.", Beats(), rival=DEPTH_2),),
    ),
    "study-no-pronouns": Ablation(
        "no pronouns",
        _BF16 | _BRIEF | _WITH_ATOMS | {"pronouns": "none"},
        rows=(
            Contrast(
                "cause-no-pronouns",
                "In-context learning needs words whose meaning changes between documents.",
                Beats(),
                reading="atoms",
            ),
        ),
    ),
    "study-broken": Ablation(
        "half the paragraphs broken",
        _BF16 | _BRIEF | _WITH_ATOMS | {"p_broken": 0.5},
        seeds=5,  # an exact test of three against three can never decide
        rows=(
            Contrast(
                "cause-broken",
                "In-context learning comes less often if half of the paragraphs break the rules.",
                LearnsMoreOften(),
            ),
        ),
    ),
    "study-no-skip": Ablation(
        "nothing skipped",
        _BF16 | _BRIEF | {"p_skip": 0},
        rows=(
            Contrast(
                "figure-6",
                "Figure 6: in-context learning appears when no step is skipped.",
                Happens(),
                "curves only",
                "paper",
                rival=None,
            ),
        ),
    ),
    "study-no-rewrite": Ablation(
        "first step not rewritten",
        _BF16 | _BRIEF | {"rewrite_first_step": False},
        seeds=8,
        rows=(
            Contrast(
                "figure-7",
                "Figure 7: without the rewritten first step, in-context learning is similar.",
                Alike(),
                "similar",
                "paper",
                shapes=_TWO_SHAPES,
                seen_seeds=5,
            ),
            Contrast(
                "rewrite-for-chains",
                "Appendix F.1: the rewritten first step matters for chains of thought.",
                Beats(),
                "important",
                "paper",
                test=("chain", 4),
                shapes=_TWO_SHAPES,
                seen_seeds=5,
            ),
        ),
    ),
    "study-tenth": Ablation(
        "5,000 documents",
        _BF16 | _BRIEF | {"documents": 5100, "validation_share": 99.9 / 5100},
        rows=(
            Contrast(
                "figure-8",
                "In-context learning is better with 50,000 documents than with 5,000. The paper "
                "plots this in Figure 8, and draws no conclusion.",
                Beats(),
            ),
        ),
    ),
    # Our layers come in pairs, a local one and a global one, so only even depths are alike.
    "study-layers-2": Ablation("2 layers", _BF16 | _EVERY_SHAPE | {"layers": 2}),
    "study-layers-6": Ablation(
        "6 layers",
        _BF16 | _EVERY_SHAPE | {"layers": 6},
        rows=(
            Contrast(
                "figure-9",
                "Figure 9: deeper models learn better in context.",
                Beats(),
                "better",
                "paper",
                rival="study-layers-2",
                ahead=True,
                shapes=FOUR_PREMISES,
            ),
        ),
    ),
    "study-gpt2-3": Ablation("GPT-2, 3 layers", _GPT2 | _EVERY_SHAPE | {"layers": 3}, seeds=1),
    "study-gpt2-4": Ablation("GPT-2, 4 layers", _GPT2 | _BRIEF | {"layers": 4}, seeds=1),
    "study-gpt2-5": Ablation("GPT-2, 5 layers", _GPT2 | _EVERY_SHAPE | {"layers": 5}, seeds=1),
    "study-gpt2-6": Ablation(
        "GPT-2, 6 layers",
        _GPT2 | _EVERY_SHAPE | {"layers": 6},
        rows=(
            Contrast(
                "plain-layout",
                "In-context learning needs none of our local layers: a plain GPT-2 has it too.",
                Happens(),
                rival=None,
            ),
        ),
    ),
}
