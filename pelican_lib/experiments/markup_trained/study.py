"""The runs that the book reports, by the names of their records."""

from typing import Any

from pelican_lib.experiments.markup_trained.settings import Settings

_SCAN: dict[str, Any] = {"profile": "full", "task": "scan"}
_UNSAVED = _SCAN | {"save_model": False}
# Chosen on sums of at most 30 digits.
_ADDER: dict[str, Any] = {"profile": "full", "variants": "both"}
_ADDER |= {"lengths": (5, 6, 8, 14, 30, 60, 100)}
_ADDER |= {"steps": 5000, "batch_size": 24, "learning_rate": 0.01, "weight_decay": 0.1}
_ADDER |= {"attention_noise": 3, "compile": False, "problems": 100}
# The variants are compared on the paper's lengths, where all of them can master the short sums.
_SUMS: dict[str, Any] = {k: _ADDER[k] for k in ("profile", "steps", "batch_size", "learning_rate")}
_SUMS |= {"weight_decay": 0.1, "save_model": False}

RUNS: dict[str, dict[str, Any]] = {
    "adder": _ADDER,
    **{f"adder-{seed}": _ADDER | {"seed": seed, "save_model": False} for seed in (1, 2)},
    "addition": _SUMS | {"variants": "both,rationale_only", "save_model": True, "compile": False},
    "addition-0": _SUMS | {"variants": "markup_only,inverted,neither"},
    **{f"addition-{seed}": _SUMS | {"seed": seed} for seed in (1, 2)},
    **{
        f"addition-fixed-{seed}": _SUMS | {"seed": seed, "variants": "both", "lettering": "fixed"}
        for seed in range(3)
    },
    "scan": _SCAN | {"variants": "both,rationale_only"},
    "scan-0": _UNSAVED | {"variants": "markup_only,inverted,neither"},
    **{f"scan-{seed}": _UNSAVED | {"seed": seed} for seed in (1, 2)},
    **{f"scan-{seed}": _UNSAVED | {"seed": seed, "variants": "both"} for seed in (3, 4)},
    **{
        f"scan-fixed-{seed}": _UNSAVED | {"seed": seed, "variants": "both", "lettering": "fixed"}
        for seed in range(3)
    },
}


def settings_for(name: str) -> Settings:
    """The settings of the record ``markup-trained-NAME``."""
    return Settings(**RUNS[name])


def command(name: str) -> str:
    """The command that records it."""
    return f"{settings_for(name).command()} --out pelican_lib/recorded/markup-trained-{name}"
