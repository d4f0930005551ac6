"""The small trained models that the book reports."""

from typing import Any

from pelican_lib.experiments.markup.trained import trials
from pelican_lib.experiments.markup.trained.settings import Settings
from pelican_lib.studies.study import Study, Variant

_SCAN = {"task": "scan"}
# The variants are compared on the paper's lengths, where all of them can master the short sums.
_SUMS: dict[str, Any] = {
    "steps": 5000,
    "batch_size": 24,
    "learning_rate": 0.01,
    "weight_decay": 0.1,
}
# Chosen on sums of at most 30 digits.
_ADDER = _SUMS | {
    "variants": ("both",),
    "lengths": (5, 6, 8, 14, 30, 60, 100),
    "problems": 100,
    "attention_noise": 3,
    "compile": False,
}
_FIXED = {"variants": ("both",), "lettering": "fixed"}

VARIANTS = {
    "scan": Variant("SCAN", _SCAN, 5, shipped_seed=0),
    "scan-fixed": Variant("counters that always start at 1", _SCAN | _FIXED, 5),
    "addition": Variant("addition", _SUMS, 5, shipped_seed=0),
    "addition-fixed": Variant("letters that always start at A", _SUMS | _FIXED, 5),
    "adder": Variant("addition, with noise in the attention", _ADDER, 5, shipped_seed=0),
}
STUDY = Study(Settings, VARIANTS, trials.read, trials.describe)
