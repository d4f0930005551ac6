"""The study in the paper's world: each model, with the rows of the ledger that it decides.

A new ablation is one entry here. ``study.missing`` then gives the commands that record it.
"""

from typing import Any, NamedTuple

from pelican_lib.experiments.calcutec.settings import BUT_TRIPLES
from pelican_lib.reporting.rules import Alike, Beats, Rule
from pelican_lib.reporting.verdicts import Whose

MAIN = "study"
CHANCE = "chance"
_PLAIN_SHOTS = 8  # 16 shots are more paragraphs than a document has

# The paper's world, with its 50,000 training documents, and 100 to validate.
WORLD: dict[str, Any] = {"atoms": 100, "rules_per_atom": 5, "min_depth": 5}
WORLD |= {"documents": 50_100, "validation_share": 0.00199}
BASE = WORLD | {"width": 128, "heads": 4, "batch_size": 32, "steps": 5000}
BASE |= {"learning_rate": 0.01, "weight_decay": 0.1, "decay_share": 0.8}
BASE |= {"tasks": 240, "headline_queries": 8, "probe_tasks": 48, "bayes_kinds": BUT_TRIPLES}


class Contrast(NamedTuple):
    """A row that sets an ablation against a ``rival``, on single tasks and the same prompts.

    The rule judges the rival's lead, or the ablation's if it is said to be ``ahead``. ``reading``
    names the verbalizers that the ablation is given.
    """

    id: str
    claim: str
    rule: Rule
    paper_value: str | None = None
    whose: Whose = "ours"
    rival: str = MAIN
    ahead: bool = False
    test: tuple[str, int] = ("plain", _PLAIN_SHOTS)
    shapes: tuple[str, ...] = ("branching-3",)
    reading: str = "r1r2"
    formerly: tuple[str, ...] = ()


class Ablation(NamedTuple):
    """Changes to ``BASE``. Each of its ``seeds`` has a knowledge base of its own."""

    label: str
    changes: dict[str, Any]
    seeds: int = 3
    rows: tuple[Contrast, ...] = ()


# Their checkpoints are kept, to find when the circuit appears.
_WATCHED = {"eval_every": 200, "keep_checkpoints": True}
_SINGLE_TASKS = {"kinds": ("single",), "shapes": ("branching-3", "balanced-4"), "chain_shots": (4,)}
_BRIEF = _SINGLE_TASKS | {"readings": ("r1r2",)}
_WITH_ATOMS = {"readings": ("r1r2", "atoms")}
_GPT2 = {"recipe": "paper", "learning_rate": 0.003, "warmup_steps": 300}
FOUR_PREMISES = ("branching-4", "balanced-4")  # the only inputs that Figure 9 plots
_DEPTH = _BRIEF | {"shapes": ("branching-3", *FOUR_PREMISES)}
_BF16 = {"precision": "bf16"}
_DEEP = _BF16 | {"topic_depths": (2, 3)}
_SPARE = {"control_tasks": 32}


def _share(documents: int) -> dict[str, Any]:
    return _BRIEF | {"documents": documents + 100, "validation_share": 99.9 / (documents + 100)}


def _mends_table_5(name: str, change: str) -> tuple[Contrast]:
    claim = f"Chains of thought on balanced proofs gain from {change}."
    where: dict[str, Any] = {"test": ("chain", 4), "shapes": ("balanced-4",)}
    return (Contrast(f"balanced-{name}", claim, Beats(), ahead=True, **where),)


ABLATIONS = {
    MAIN: Ablation("the ordinary corpus", _WATCHED | _SPARE, 5),
    "study-deep": Ablation("topics two or three steps deep", _DEEP | _WATCHED | _SPARE, 5),
    "study-bf16": Ablation("the ordinary corpus, in bf16", _DEPTH | _BF16),
    # 30,000 proofs at most, where a corpus of depth 2 has about 40,000.
    "study-deep-pool": Ablation(
        "deeper topics, from fewer proofs", _DEPTH | _DEEP | {"proof_pool": 150}
    ),
    "study-deep-unstable": Ablation(
        "deeper topics, with unstable pronouns",
        _DEPTH | _DEEP | _WATCHED | _WITH_ATOMS | {"pronouns": "unstable"},
    ),
    "study-unstable": Ablation(
        "unstable pronouns",
        _SINGLE_TASKS | _WATCHED | _WITH_ATOMS | {"pronouns": "unstable"},
        rows=(
            Contrast(
                "cause-unstable",
                "In-context learning needs pronouns that keep their meaning through a document.",
                Beats(),
            ),
        ),
    ),
    "study-no-pronouns": Ablation(
        "no pronouns",
        _BRIEF | _WITH_ATOMS | {"pronouns": "none"},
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
        _BRIEF | _WITH_ATOMS | {"p_broken": 0.5},
        rows=(
            Contrast(
                "cause-broken",
                "In-context learning suffers if half of the paragraphs don't follow the rules.",
                Beats(),
            ),
        ),
    ),
    "study-no-skip": Ablation(
        "nothing skipped",
        _BRIEF | {"p_skip": 0},
        rows=(
            Contrast(
                "figure-6",
                "Figure 6: in-context learning appears when no step is skipped.",
                Beats(),
                "curves only",
                "paper",
                rival=CHANCE,
                ahead=True,
            ),
        ),
    ),
    "study-no-rewrite": Ablation(
        "first step not rewritten",
        _BRIEF | {"rewrite_first_step": False},
        seeds=5,
        rows=(
            Contrast(
                "figure-7",
                "Figure 7: without the rewritten first step, in-context learning is similar.",
                Alike(),
                "similar",
                "paper",
            ),
            Contrast(
                "rewrite-for-chains",
                "Appendix F.1: the rewritten first step matters for chains of thought.",
                Beats(),
                "important",
                "paper",
                test=("chain", 4),
            ),
        ),
    ),
    "study-half": Ablation("25,000 documents", _share(25_000)),
    "study-fifth": Ablation("10,000 documents", _share(10_000)),
    "study-tenth": Ablation(
        "5,000 documents",
        _share(5000),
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
    "study-layers-2": Ablation("2 layers", _DEPTH | {"layers": 2}),
    "study-layers-6": Ablation(
        "6 layers",
        _DEPTH | {"layers": 6},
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
                formerly=("calcutec-figure-9-global-layers",),
            ),
            *_mends_table_5("depth", "6 layers in place of 4"),
        ),
    ),
    # The paper's depths. With our steps, they don't learn from plain demonstrations.
    "study-gpt2-3": Ablation("GPT-2, 3 layers", _DEPTH | _GPT2 | {"layers": 3}, seeds=1),
    "study-gpt2-4": Ablation("GPT-2, 4 layers", _BRIEF | _GPT2 | {"layers": 4}, seeds=1),
    "study-gpt2-5": Ablation("GPT-2, 5 layers", _DEPTH | _GPT2 | {"layers": 5}, seeds=1),
    "study-gpt2-6": Ablation(
        "GPT-2, 6 layers",
        _DEPTH | _GPT2 | {"layers": 6},
        rows=(
            Contrast(
                "plain-layout",
                "In-context learning needs none of our local layers: a plain GPT-2 has it too.",
                Beats(),
                rival=CHANCE,
                ahead=True,
            ),
        ),
    ),
    "study-window-32": Ablation(
        "local layers that see 32 tokens",
        _BRIEF | {"window": 32},
        rows=_mends_table_5("window", "a wider window in the local layers"),
    ),
    "study-long": Ablation(
        "three times the steps",
        _BRIEF | {"steps": 15_000},
        rows=_mends_table_5("length", "three times the training"),
    ),
    "study-forks": Ablation(
        "half the proofs with two branches",
        _BRIEF | {"fork_weight": 10},
        rows=_mends_table_5("generator", "a corpus in which half of the proofs have two branches"),
    ),
    # The profile allows 20,000 steps.
    "paper": Ablation(
        "the paper's model and optimizer",
        {"profile": "paper", "steps": 3000, "warmup_steps": 150}
        | {"tasks": 48, "queries": 4, "headline_queries": 32, "probe_tasks": 24, "probe_queries": 8}
        | {"shapes": ("branching-3", "balanced-4"), "shots": (4, 16), "chain_shots": (4,)}
        | {"readings": ("r1r2", "r3r4")},
        seeds=1,
    ),
}


def plain_shots(variant: str) -> int:
    """The count of plain demonstrations at which a model is set against others of its world."""
    return _PLAIN_SHOTS if variant in ABLATIONS else 16
