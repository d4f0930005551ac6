"""The models that the book compares, and the records that exist of them.

A variant is the main run with some settings changed. Its record is called ``calcutec-VARIANT``,
or ``calcutec-VARIANT-seedN`` for a further corpus and initialisation in the same world.
"""

import re
from typing import Any, NamedTuple

import pandas as pd

from pelican_lib.errors import UnavailableError
from pelican_lib.experiments.calcutec.settings import SMALL_WORLD, Settings
from pelican_lib.records import Record, find_record, recorded


class Variant(NamedTuple):
    """``seeds`` is how many the study plans."""

    label: str
    changes: dict[str, Any]
    seeds: int = 2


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


def _control(label: str, **changes: Any) -> Variant:
    """Tested on single tasks alone, as in the profile ``quick``, which trains as ``full`` does."""
    tests = {"profile": "quick", "readings": ("r1r2", "atoms")}
    return Variant(label, changes | _AS_MAIN | tests, seeds=3)


def _ablation(label: str, **changes: Any) -> Variant:
    return Variant(label, changes | _AS_MAIN | {"readings": ("r1r2", "r3r4")})


VARIANTS = {
    "main": Variant("the ordinary corpus", {}, seeds=3),
    "no-pronouns": _control("no pronouns", pronouns="none"),
    "unstable": _control("unstable pronouns", pronouns="unstable"),
    "broken": _control("half the paragraphs broken", p_broken=0.5),
    "no-skip": _ablation("nothing skipped", p_skip=0),
    "no-rewrite": _ablation("first step not rewritten", rewrite_first_step=False),
    # The paper's 25,000, 10,000 and 5,000 training documents are these shares of its 50,000.
    "half": _ablation("half of the documents", documents=SMALL_WORLD["documents"] // 2),
    "fifth": _ablation("a fifth of the documents", documents=SMALL_WORLD["documents"] // 5),
    "tenth": _ablation("a tenth of the documents", documents=SMALL_WORLD["documents"] // 10),
    **{f"layers-{count}": _ablation(f"{count} layers", layers=count) for count in (2, 3, 5, 6)},
    "tuned": Variant("the tuned recipe", _TUNED, seeds=3),
    "64-atoms": Variant("the tuned recipe in a world of 64 atoms", _RICHER, seeds=3),
    "64-atoms-wide": Variant(
        "twice the width in a world of 64 atoms", _RICHER | {"width": 128, "heads": 2}, seeds=3
    ),
    "paper-world": Variant(
        "the paper's world, with our model",
        {
            "precision": "bf16",
            "atoms": 100,
            "rules_per_atom": 5,
            "min_depth": 5,
            # The paper's 50,000 training documents, and 100 for validation.
            "documents": 50_100,
            "validation_share": 0.00199,
            "width": 128,
            "heads": 4,
            "steps": 20_000,
            "eval_every": 250,
            # The tests of its Tables 1 and 5, and our 16 plain shots.
            "shapes": ("branching-3", "balanced-4"),
            "shots": (4, 16),
            "chain_shots": (4,),
        },
        seeds=1,
    ),
    "paper": Variant("the paper's world and model", {"profile": "paper"}, seeds=1),
}
CONTROLS = ("no-pronouns", "unstable", "broken")
SIZES = ("main", "half", "fifth", "tenth")
DEPTHS = ("layers-3", "main", "layers-5")
EVEN_DEPTHS = ("layers-2", "main", "layers-6")  # only every second layer sees the whole prompt
PAPER_WORLD = ("paper", "paper-world")


def record_name(variant: str, replicate: int = 0) -> str:
    """The folder of a run's record."""
    name = "calcutec" if variant == "main" else f"calcutec-{variant}"
    return f"{name}-seed{replicate}" if replicate else name


def settings_for(variant: str, replicate: int = 0) -> Settings:
    """The settings of one run of the study. The chapters look inside two of the models."""
    values = {"profile": "full"} | VARIANTS[variant].changes
    if replicate:
        values |= {"corpus_seed": replicate, "model_seed": replicate}
    return Settings(**values, save_model=variant in ("main", "unstable") and not replicate)


def command(variant: str, replicate: int = 0) -> str:
    """The command that adds a run to the book."""
    folder = f"pelican_lib/recorded/{record_name(variant, replicate)}"
    return f"{settings_for(variant, replicate).command()} --out {folder}"


def runs(variant: str) -> list[Record]:
    """A variant's records, one for each seed that has been run."""
    name = record_name(variant)
    pattern = re.compile(rf"{name}(-seed\d+)?")
    return [record for folder, record in recorded(name).items() if pattern.fullmatch(folder)]


def main_run() -> Record:
    """The record that holds the book's trained model."""
    if (record := find_record(record_name("main"))) is None:
        raise UnavailableError(f"The book's model is missing. `{command('main')}` makes it.")
    return record


def table(variant: str, name: str = "outcomes") -> pd.DataFrame | None:
    """One table of all a variant's records, or ``None`` if it has not been run."""
    parts = [record[name].assign(replicate=i) for i, record in enumerate(runs(variant))]
    return pd.concat(parts, ignore_index=True) if parts else None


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
