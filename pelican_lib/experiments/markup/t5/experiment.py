"""The experiment ``markup-t5``, and its row of the ledger."""

from pelican_lib.experiments.experiment import Comparable, Experiment
from pelican_lib.experiments.markup.t5 import figures
from pelican_lib.experiments.markup.t5.study import STUDY, read
from pelican_lib.records import Record
from pelican_lib.studies.claims import RATIONALES, Claim
from pelican_lib.studies.comparisons import Prerequisite, Score
from pelican_lib.studies.rules import Reaches
from pelican_lib.studies.selection import Selection

_SHORT = Selection("up to 5 digits", STUDY, "one-pass", {"trained_length": True})
_CLAIM = Claim(
    "markup-t5",
    "Figure 3: T5-base, fine-tuned on sums of 2 to 5 digits, fails past 6 digits.",
    "exact match past 6 digits, in per cent",
    Score(
        first=_SHORT.but("past 6 digits", trained_length=None, past_6_digits=True),
        rule=Reaches(0, margin=10, lower=True),
        baselines=(_SHORT,),
        prerequisites=(Prerequisite(_SHORT, 95, "The model never mastered the training lengths"),),
    ),
    "09_rationales",
    paper_value=0,
)


def _comparable(record: Record) -> Comparable:
    rows = read(record)
    rows = rows.assign(test="exact match", x=rows["length"], arm="")
    return Comparable(rows, {}, "digits of the longer number")


EXPERIMENT = Experiment(
    about="Fine-tune T5 on short sums with no rationale or markup: the baseline of Bueno et al.",
    study=STUDY,
    stages_module=f"{__package__}.stages",
    summary=figures.summary,
    claims=[_CLAIM],
    paper=RATIONALES,
    comparable=_comparable,
)
