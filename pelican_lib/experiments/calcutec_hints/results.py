"""The records ``calcutec-hints-N``, one for each seed of the study's main model."""

from collections.abc import Sequence

import pandas as pd

from pelican_lib.experiments.calcutec.ablations import MAIN
from pelican_lib.experiments.calcutec_hints.settings import Settings
from pelican_lib.records import Record, recorded


def runs() -> list[Record]:
    """The records."""
    return [r for r in recorded(Settings.EXPERIMENT).values() if r.settings["variant"] == MAIN]


def command(seed: int) -> str:
    """The command that adds one to the book."""
    settings = Settings(profile="full", variant=MAIN, seed=seed)
    return f"{settings.command()} --out pelican_lib/recorded/{Settings.EXPERIMENT}-{seed}"


def outcomes(records: Sequence[Record]) -> pd.DataFrame:
    """Their prompts in one table. Each seed has a world of its own."""
    parts = [record["outcomes"].assign(replicate=i, world=i) for i, record in enumerate(records)]
    return pd.concat(parts, ignore_index=True)
