"""The runs with verbalizers that the book reports."""

from pelican_lib.experiments.verbalizers import trials
from pelican_lib.experiments.verbalizers.settings import Settings
from pelican_lib.studies.study import Study, Variant

VARIANTS = {
    "paper": Variant("Table 4, with the paper's model", scale="paper"),
    "fp32": Variant("its first draws in fp32", {"precision": "fp32", "draws": (1, 2, 3, 4)}),
    "crossed": Variant(
        "other words and controls, with a smaller model",
        {
            "model": "HuggingFaceTB/SmolLM2-360M",
            "datasets": ("sst2",),
            "limit": 60,
            "draws": (13, 21, 42, 87, 100),
            "controls": ("crossed", "words", "shuffled", "shots"),
        },
    ),
}
STUDY = Study(Settings, VARIANTS, trials.read, trials.describe, trained=False)
