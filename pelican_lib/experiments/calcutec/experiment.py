"""The experiment ``calcutec``."""

from pelican_lib.experiments.calcutec import claims, summaries, trials
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.experiment import Experiment, ShippedModel

_CONTROL = "Its control, which read pronouns that don't keep their meaning."

EXPERIMENT = Experiment(
    about="Train a model on Calcutec, and test in-context learning and chain of thought.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=summaries.summary,
    claims=claims.CLAIMS,
    comparable=trials.comparable,
    models={
        "calcutec": ShippedModel(
            "calcutec", "Learns Calcutec tasks from a prompt, in the small world of 33 atoms."
        ),
        "calcutec-unstable": ShippedModel("calcutec-unstable", _CONTROL),
        "calcutec-paper-world": ShippedModel(
            "calcutec-study", "The same in the paper's world of 100 atoms."
        ),
        "calcutec-paper-world-unstable": ShippedModel("calcutec-study-unstable", _CONTROL),
        "calcutec-deep": ShippedModel(
            "calcutec-study-deep", "In the paper's world, with topics two or three steps deep."
        ),
    },
)
