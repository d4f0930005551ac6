"""The models of the small world, as changes to the profile ``full``. Seeds share their rules."""

from typing import Any

from pelican_lib.experiments.calcutec.ablations import WORLD, Ablation
from pelican_lib.experiments.calcutec.settings import SMALL_WORLD

# The main model was trained in fp32, and so is each model that is set beside it.
_AS_MAIN = {"precision": "fp32"}
_TUNED = _AS_MAIN | {"heads": 1, "learning_rate": 0.02, "weight_decay": 0.1}
_RICHER = _TUNED | {
    "atoms": 64,
    "rules_per_atom": 4,
    "documents": 72_000,
    "validation_share": 0.001,
    "steps": 9000,
    "kinds": ("single",),
    "shots": (4, 16),
    "chain_shots": (4,),
}


def _control(label: str, seeds: int = 3, **changes: Any) -> Ablation:
    """Tested on single tasks alone, as in the profile ``quick``, which trains as ``full`` does."""
    tests = {"profile": "quick", "readings": ("r1r2", "atoms")}
    return Ablation(label, changes | _AS_MAIN | tests, seeds)


def _ablation(label: str, **changes: Any) -> Ablation:
    return Ablation(label, changes | _AS_MAIN | {"readings": ("r1r2", "r3r4")}, seeds=0)


ABLATIONS = {
    "main": Ablation("the ordinary corpus", {}, seeds=3),
    "unstable": _control("unstable pronouns", 1, pronouns="unstable"),  # for the playground
    # The study supersedes these. They can be run, but the book plans no seed of them.
    "no-pronouns": _control("no pronouns", 0, pronouns="none"),
    "broken": _control("half the paragraphs broken", 0, p_broken=0.5),
    "no-skip": _ablation("nothing skipped", p_skip=0),
    "no-rewrite": _ablation("first step not rewritten", rewrite_first_step=False),
    "half": _ablation("half of the documents", documents=SMALL_WORLD["documents"] // 2),
    "fifth": _ablation("a fifth of the documents", documents=SMALL_WORLD["documents"] // 5),
    "tenth": _ablation("a tenth of the documents", documents=SMALL_WORLD["documents"] // 10),
    **{f"layers-{count}": _ablation(f"{count} layers", layers=count) for count in (2, 3, 5, 6)},
    "tuned": Ablation("the tuned recipe", _TUNED, seeds=0),
    "64-atoms": Ablation("the tuned recipe in a world of 64 atoms", _RICHER, seeds=0),
    "64-atoms-wide": Ablation(
        "twice the width in a world of 64 atoms", _RICHER | {"width": 128, "heads": 2}, seeds=0
    ),
    "paper-world": Ablation(
        "the paper's world, with our model",
        WORLD
        | {"precision": "bf16", "width": 128, "heads": 4, "steps": 20_000, "eval_every": 250}
        | {"shapes": ("branching-3", "balanced-4"), "shots": (4, 16), "chain_shots": (4,)},
        seeds=0,
    ),
}
CONTROLS = ("no-pronouns", "unstable", "broken")
SIZES = ("main", "half", "fifth", "tenth")
DEPTHS = ("layers-3", "main", "layers-5")
EVEN_DEPTHS = ("layers-2", "main", "layers-6")  # only every second layer sees the whole prompt
