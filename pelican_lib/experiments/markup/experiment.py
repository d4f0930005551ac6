"""The experiment ``markup``."""

from pelican_lib.experiments.experiment import Experiment
from pelican_lib.experiments.markup import claims, figures, trials
from pelican_lib.experiments.markup.study import STUDY
from pelican_lib.studies.claims import RATIONALES

EXPERIMENT = Experiment(
    about="Prompt a local model or a server with rationales, markup, both or neither.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
    paper=RATIONALES,
    comparable=trials.comparable,
)
