"""The Calcutec models that the book reports: those of ``ablations``, and of the small world."""

from typing import Any

from pelican_lib.experiments.calcutec import trials
from pelican_lib.experiments.calcutec.ablations import ABLATIONS, BASE
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.studies.study import Study, Variant

SMALL_WORLD = "main"

_SMALL_CONTROL: dict[str, Any] = {
    "profile": "quick",  # it trains as `full` does, and is tested on single tasks alone
    "precision": "fp32",
    "pronouns": "unstable",
    "readings": ("r1r2", "atoms"),
}
_PAPER_MODEL: dict[str, Any] = {
    "profile": "paper",
    "steps": 3000,
    "warmup_steps": 150,
    "tasks": 48,
    "queries": 4,
    "headline_queries": 32,
    "probe_tasks": 24,
    "probe_queries": 8,
    "shots": (4, 16),
    "chain_shots": (4,),
    "readings": ("r1r2", "r3r4"),
}

VARIANTS = {
    # These seeds share their rules and their prompts.
    SMALL_WORLD: Variant(
        "the small world", seeds=3, seeded=("corpus_seed", "model_seed"), shipped_seed=0
    ),
    "unstable": Variant("the small world, with unstable pronouns", _SMALL_CONTROL, shipped_seed=0),
    **{
        name: Variant(
            each.label,
            BASE | each.changes,
            each.seeds,
            slow=True,
            shipped_seed=0 if each.ships_model else None,
        )
        for name, each in ABLATIONS.items()
    },
    "paper": Variant("the paper's model and optimizer", _PAPER_MODEL, slow=True, scale="paper"),
}
"""Every variant of the study, by name."""

STUDY = Study(Settings, VARIANTS, trials.read, trials.describe)


def missing(variant: str) -> list[str]:
    """The commands of a variant's planned runs that have no record yet.

    Args:
        variant: One of ``VARIANTS``.

    Returns:
        One ``pelican run`` command for each missing seed.

    Example:
        >>> from pelican_lib.experiments.calcutec import study
        >>> study.missing("study")
        []
    """
    return STUDY.missing(variant)
