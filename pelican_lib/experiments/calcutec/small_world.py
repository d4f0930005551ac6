"""The ablations in the small world, which a CPU can run. The book ships the first two models."""

from typing import Any

from pelican_lib.experiments.calcutec.ablations import Ablation
from pelican_lib.experiments.calcutec.settings import SMALL_WORLD

_TUNED = {"heads": 1, "learning_rate": 0.02, "weight_decay": 0.1}
_RICHER = _TUNED | {"atoms": 64, "rules_per_atom": 4, "documents": 72_000, "steps": 9000}
_RICHER |= {"validation_share": 0.001}


def _small(label: str, **changes: Any) -> Ablation:
    return Ablation(label, {"profile": "quick"} | changes, seeds=1)


ABLATIONS = {
    "main": _small("the ordinary corpus"),
    "unstable": _small("unstable pronouns", pronouns="unstable"),
    "no-pronouns": _small("no pronouns", pronouns="none"),
    "broken": _small("half the paragraphs broken", p_broken=0.5),
    "no-skip": _small("nothing skipped", p_skip=0),
    "no-rewrite": _small("first step not rewritten", rewrite_first_step=False),
    **{
        name: _small(f"a {name} of the documents", documents=SMALL_WORLD["documents"] // parts)
        for name, parts in {"half": 2, "fifth": 5, "tenth": 10}.items()
    },
    **{f"layers-{count}": _small(f"{count} layers", layers=count) for count in (2, 3, 5, 6)},
    "tuned": _small("one head and a higher rate", **_TUNED),
    "64-atoms": _small("64 atoms", **_RICHER),
    "64-atoms-wide": _small("64 atoms, twice the width", **_RICHER | {"width": 128, "heads": 2}),
}
CONTROLS = ("no-pronouns", "unstable", "broken")
SIZES = ("main", "half", "fifth", "tenth")
DEPTHS = ("layers-3", "main", "layers-5")
EVEN_DEPTHS = ("layers-2", "main", "layers-6")
