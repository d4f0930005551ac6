"""The experiment ``arithmetic``."""

from pelican_lib.experiments.arithmetic import claims, figures, trials
from pelican_lib.experiments.arithmetic.study import STUDY
from pelican_lib.experiments.experiment import Experiment, ShippedModel

EXPERIMENT = Experiment(
    about="Multi-step against single-step equations, with the coverage control (Table 3).",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
    comparable=trials.comparable,
    models={
        "arithmetic-multi-step": ShippedModel(
            "arithmetic-paper-4", "Works modulo 16, having read the steps.", "multi-step"
        ),
        "arithmetic-single-step": ShippedModel(
            "arithmetic-paper-4", "Its control, which read results alone.", "single-step"
        ),
    },
)
