"""The runs of prompted models that the book reports."""

from pelican_lib.experiments.markup import trials
from pelican_lib.experiments.markup.settings import Settings
from pelican_lib.studies.study import Study, Variant

_LARGER = {"model": "HuggingFaceTB/SmolLM2-1.7B-Instruct", "llama_cpp": "q4_0"}

VARIANTS = {
    "360m": Variant("SmolLM2-360M"),
    "1.7b": Variant("SmolLM2-1.7B", _LARGER | {"variants": ("both", "neither")}),
    "inverted": Variant(
        "SmolLM2-1.7B, on as many commands as the paper",
        _LARGER | {"profile": "paper", "tasks": ("scan",), "variants": ("both", "inverted")},
    ),
}
STUDY = Study(Settings, VARIANTS, trials.read, trials.describe, trained=False)
