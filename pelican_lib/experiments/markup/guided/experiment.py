"""The experiment ``markup-guided``."""

from pelican_lib.experiments.experiment import Experiment
from pelican_lib.experiments.markup import trials
from pelican_lib.experiments.markup.guided import figures
from pelican_lib.experiments.markup.guided.settings import Settings
from pelican_lib.studies.claims import RATIONALES
from pelican_lib.studies.study import Study, Variant

_VARIANTS = {"short": Variant("SmolLM2-360M, on sums of at most 6 digits", {"longest": 6})}
STUDY = Study(Settings, _VARIANTS, trials.read, trained=False)

EXPERIMENT = Experiment(
    about="Decode with constraints on form, or with the verifier, beside the unaided score.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    paper=RATIONALES,
    comparable=trials.comparable,
)
