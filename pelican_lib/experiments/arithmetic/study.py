"""The arithmetic runs that the book reports."""

from pelican_lib.experiments.arithmetic import trials
from pelican_lib.experiments.arithmetic.settings import MAIN_ARMS, Settings
from pelican_lib.studies.study import Study, Variant

_OUR_MODEL = {"precision": "fp32", "eval_every": 2000}
_SINGLE_STEP = _OUR_MODEL | {"arms": ("single-step",)}
_GPT2 = {"profile": "paper", "eval_every": 3750}

VARIANTS = {
    "paper": Variant("+ and *", _OUR_MODEL, 5, shipped_seed=4),
    "sums": Variant(
        "sums alone", _OUR_MODEL | {"operators": "+", "arms": (*MAIN_ARMS, "coverage")}, 5
    ),
    # Its contrast of the two arms was chosen after three seeds, so it needs five more.
    "results": Variant(
        "results alone",
        _OUR_MODEL | {"objective": "results", "steps": 8000, "arms": MAIN_ARMS},
        seeds=8,
    ),
    "signs": Variant("results and signs", _SINGLE_STEP | {"objective": "signs"}, 5),
    "operands": Variant("results and operands", _SINGLE_STEP | {"objective": "operands"}, 5),
    "small": Variant("the live run's small task", {"profile": "quick"}, 5),
    "gpt2": Variant("+ and *, GPT-2 small", _GPT2, 3, slow=True, scale="paper"),
    "gpt2-sums": Variant(
        "sums alone, GPT-2 small", _GPT2 | {"operators": "+"}, 3, slow=True, scale="paper"
    ),
}
STUDY = Study(Settings, VARIANTS, trials.read, trials.describe)
