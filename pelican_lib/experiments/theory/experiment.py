"""The experiment ``theory``."""

from pelican_lib.experiments.experiment import Experiment
from pelican_lib.experiments.theory import claims, figures

EXPERIMENT = Experiment(
    about="Check the bound on in-context loss, its caveats, and a Calcutec model against it.",
    study=claims.STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
)
