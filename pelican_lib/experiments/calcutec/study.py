"""The settings, commands and records of the models in ``ablations`` and ``small_world``.

A record is called ``calcutec-NAME``, or ``calcutec-NAME-seedN`` for a further seed.
"""

import re

import pandas as pd

from pelican_lib.errors import UnavailableError
from pelican_lib.experiments.calcutec import small_world
from pelican_lib.experiments.calcutec.ablations import ABLATIONS, BASE, MAIN, Ablation
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec.small_world import CONTROLS, DEPTHS, EVEN_DEPTHS, SIZES
from pelican_lib.records import SUCCESSORS, Record, find_record, recorded

__all__ = [
    "CONTROLS",
    "DEPTHS",
    "EVEN_DEPTHS",
    "PAPER_WORLD",
    "SIZES",
    "VARIANTS",
    "Variant",
    "command",
    "main_run",
    "missing",
    "record_name",
    "runs",
    "settings_for",
    "status",
    "table",
    "tables",
    "world_seed",
]

Variant = Ablation  # an older name; a variant is now one of markup's five
VARIANTS = small_world.ABLATIONS | ABLATIONS
PAPER_WORLD = ("paper", "paper-world")
_SHIPPED_MODELS = (
    "main",
    "unstable",
    MAIN,
    f"{MAIN}-unstable",
    "study-deep",
    "study-deep-unstable",
)


def record_name(variant: str, replicate: int = 0) -> str:
    """The folder of a run's record."""
    name = "calcutec" if variant == "main" else f"calcutec-{variant}"
    return f"{name}-seed{replicate}" if replicate else name


def settings_for(variant: str, replicate: int = 0) -> Settings:
    """The settings of one run of the study. In the small world, the seeds share their rules."""
    values = {"profile": "full"} | VARIANTS[variant].changes
    if variant in ABLATIONS and values["profile"] == "full":
        values = BASE | values
    if replicate:
        seeds = ("seed",) if variant in ABLATIONS else ("corpus_seed", "model_seed")
        values |= dict.fromkeys(seeds, replicate)
    return Settings(**values, save_model=variant in _SHIPPED_MODELS and not replicate)


def command(variant: str, replicate: int = 0) -> str:
    """The command that adds a run to the book."""
    folder = f"pelican_lib/recorded/{record_name(variant, replicate)}"
    return f"{settings_for(variant, replicate).command()} --out {folder}"


def runs(variant: str) -> list[Record]:
    """A variant's records, one for each seed that has been run."""
    name = SUCCESSORS.get(record_name(variant), record_name(variant))
    pattern = re.compile(rf"{name}(-seed\d+)?")
    return [record for folder, record in recorded(name).items() if pattern.fullmatch(folder)]


def main_run() -> Record:
    """The record that holds the book's trained model."""
    if (record := find_record(record_name("main"))) is None:
        raise UnavailableError(f"The book's model is missing. `{command('main')}` makes it.")
    return record


def table(variant: str, name: str = "outcomes") -> pd.DataFrame | None:
    """One table of all a variant's records, or ``None`` if it has not been run."""
    parts = [
        record[name].assign(replicate=i, world=world_seed(record))
        for i, record in enumerate(runs(variant))
    ]
    return pd.concat(parts, ignore_index=True) if parts else None


def world_seed(record: Record) -> int:
    """The seed of a run's knowledge base and tasks."""
    own = record.settings["world_seed"]
    return record.settings["seed"] if own is None else own


def tables(*variants: str, name: str = "outcomes") -> dict[str, pd.DataFrame]:
    """``table`` for those of the variants that have been run."""
    return {v: found for v in variants if (found := table(v, name)) is not None}


def missing(variant: str) -> list[str]:
    """The commands of a variant's planned runs that have no record."""
    done = {record.folder.name for record in runs(variant)}
    planned = range(VARIANTS[variant].seeds)
    return [command(variant, i) for i in planned if record_name(variant, i) not in done]


def status(*variants: str) -> pd.DataFrame:
    """How many seeds of each variant are recorded, of how many that are planned."""
    rows = [(VARIANTS[v].label, len(runs(v)), VARIANTS[v].seeds) for v in variants]
    return pd.DataFrame(rows, columns=["variant", "seeds recorded", "seeds planned"])
