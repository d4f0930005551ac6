"""The runs that the book reports, by the names of their records."""

from pelican_lib.experiments.markup_trained.settings import Settings

_SCAN = {"profile": "full", "task": "scan"}
_UNSAVED = _SCAN | {"save_model": False}

RUNS = {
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
