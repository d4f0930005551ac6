"""The arithmetic runs that the book reports. A series' records are ``arithmetic-SERIES-SEED``."""

from typing import Any, NamedTuple

from pelican_lib.experiments.arithmetic.settings import Settings


class Series(NamedTuple):
    """Changes to the profile ``full``, and the count of seeds that the study plans."""

    label: str
    changes: dict[str, Any]
    seeds: int = 5


_FEW_CURVES = {"eval_every": 2000}
_SINGLE = _FEW_CURVES | {"arms": ("single-step",)}

SERIES = {
    "gpt2": Series("+ and *, GPT-2 small", {"profile": "paper", "eval_every": 3750}, seeds=3),
    "gpt2-sums": Series(
        "sums alone, GPT-2 small", {"profile": "paper", "eval_every": 3750, "operators": "+"}, 3
    ),
    "paper": Series("+ and *, our model", _FEW_CURVES),
    "sums": Series(
        "sums alone, our model",
        _FEW_CURVES | {"operators": "+", "arms": ("multi-step", "single-step", "coverage")},
    ),
    "results": Series("results alone", _SINGLE | {"objective": "results"}),
    "signs": Series("results and signs", _SINGLE | {"objective": "signs"}),
    "operands": Series("results and operands", _SINGLE | {"objective": "operands"}),
}


def settings_for(series: str, seed: int = 0) -> Settings:
    """The settings of one run. The book ships the models of one."""
    values = {"profile": "full"} | SERIES[series].changes
    return Settings(**values, seed=seed, save_model=(series, seed) == ("paper", 4))


def commands(*series: str) -> str:
    """One shell line that records all the seeds of these series."""
    return " && ".join(
        f"{settings_for(name, seed).command()} --out pelican_lib/recorded/arithmetic-{name}-{seed}"
        for name in series
        for seed in range(SERIES[name].seeds)
    )
