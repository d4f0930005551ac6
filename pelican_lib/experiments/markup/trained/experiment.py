"""The experiment ``markup-trained``."""

from pelican_lib.experiments.experiment import Experiment, ShippedModel
from pelican_lib.experiments.markup.trained import claims, figures, trials
from pelican_lib.experiments.markup.trained.study import STUDY
from pelican_lib.studies.claims import RATIONALES

_CONTROL = "Its control, with a rationale alone."

EXPERIMENT = Experiment(
    about="Train small models on short sums or commands in each variant, and test on long ones.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
    paper=RATIONALES,
    comparable=trials.comparable,
    models={
        "adder": ShippedModel(
            "markup-trained-adder",
            "Adds numbers of up to 100 digits after training on 5, with a rationale and markup.",
        ),
        "adder-no-markup": ShippedModel("markup-trained-addition", _CONTROL, "rationale_only"),
        "scan": ShippedModel(
            "markup-trained-scan", "Turns a SCAN command into actions, with both aids."
        ),
        "scan-no-markup": ShippedModel("markup-trained-scan", _CONTROL, "rationale_only"),
    },
)
