"""The experiment ``markup-rescored``."""

from pelican_lib.experiments.experiment import Experiment
from pelican_lib.experiments.markup.rescored import claims, figures
from pelican_lib.experiments.markup.rescored.study import STUDY
from pelican_lib.studies.claims import RATIONALES

EXPERIMENT = Experiment(
    about="Score and verify the completions that Bueno et al. published.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
    paper=RATIONALES,
)
