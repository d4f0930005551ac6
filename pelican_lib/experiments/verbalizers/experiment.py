"""The experiment ``verbalizers``."""

from pelican_lib.experiments.experiment import Experiment
from pelican_lib.experiments.verbalizers import claims, figures, trials
from pelican_lib.experiments.verbalizers.study import STUDY

EXPERIMENT = Experiment(
    about="Pronouns, foo/bar or task words as verbalizers: Table 4, controls, and your own data.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=claims.CLAIMS,
    comparable=trials.comparable,
)
