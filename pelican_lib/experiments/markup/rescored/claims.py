"""The ledger's rows that rest on the authors' own completions."""

from pelican_lib.experiments.markup.rescored.figures import PAPER
from pelican_lib.experiments.markup.rescored.study import STUDY
from pelican_lib.markup.variants import Variant
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead, Score
from pelican_lib.studies.rules import Beats, Reaches
from pelican_lib.studies.selection import Constant, Selection

BOTH = Variant.BOTH.label
ALONE = (Variant.MARKUP_ONLY.label, Variant.RATIONALE_ONLY.label)
BEST_T5 = Constant("the best T5 that the paper quotes", 14.4)  # Furrer et al. (2020)
LEAST_TO_MOST = Constant("least-to-most prompting, as quoted", 99.7)  # Zhou et al. (2022)
EXACT = "exact match in per cent"
LEAD = "lead over the better of the two, in points"


def _log(task: str, method: str) -> Selection:
    return Selection(method, STUDY, "logs", {"task": task, "method": method})


def _each_aid_alone(task: str) -> tuple[Selection, ...]:
    return tuple(_log(task, method) for method in ALONE)


_SCAN, _SUMS = PAPER["scan", BOTH], PAPER["addition", BOTH]
_OVER_MARKUP = round(_SCAN - PAPER["scan", ALONE[0]], 1)
_OVER_T5 = round(_SCAN - BEST_T5.points, 1)

CLAIMS = [
    Claim(
        "markup-scan-rationale-and-markup",
        "Table 1: with rationale and markup, GPT-3 follows long SCAN commands.",
        EXACT,
        Score(first=_log("scan", BOTH), rule=Reaches(_SCAN), baselines=_each_aid_alone("scan")),
        "09_rationales",
        _SCAN,
    ),
    Claim(
        "markup-scan-needs-both",
        "Table 1: on SCAN, rationale and markup together beat either alone.",
        LEAD,
        Lead(first=_log("scan", BOTH), rivals=_each_aid_alone("scan"), rule=Beats(_OVER_MARKUP)),
        "09_rationales",
        _OVER_MARKUP,
        note="The log of markup alone scores less than the paper reports, and may be another run.",
    ),
    Claim(
        "markup-scan-fine-tuned",
        "Table 1: fine-tuning GPT-3 on short commands doesn't carry over to long ones.",
        f"{EXACT}, of Ada, the best of three sizes",
        Score(
            first=_log("scan", "fine-tuned Ada"),
            rule=Reaches(PAPER["scan", "fine-tuned Ada"], lower=True),
            baselines=(_log("scan", "fine-tuned Curie"), _log("scan", "fine-tuned Davinci")),
        ),
        "09_rationales",
        PAPER["scan", "fine-tuned Ada"],
    ),
    Claim(
        "markup-other-systems",
        "Table 1: on SCAN the prompt beats plain fine-tuned T5s.",
        "lead over the best T5 that the paper quotes, in points",
        Lead(
            first=_log("scan", BOTH),
            rivals=(BEST_T5,),
            rule=Beats(_OVER_T5),
            baselines=(LEAST_TO_MOST, Constant("five specialised systems, as quoted", 100)),
        ),
        "09_rationales",
        _OVER_T5,
    ),
    Claim(
        "markup-addition-rationale-and-markup",
        "Figure 3: with rationale and markup, GPT-3 adds most numbers of 4 to 14 digits.",
        EXACT,
        Score(
            first=_log("addition", BOTH),
            rule=Reaches(_SUMS),
            baselines=(_log("addition", BOTH).but("at 14 digits", length=14),),
        ),
        "09_rationales",
        _SUMS,
        note="At 14 digits the paper has about 60.",
    ),
    Claim(
        "markup-addition-needs-both",
        "Figure 3: on addition, rationale and markup together beat either alone.",
        LEAD,
        Lead(first=_log("addition", BOTH), rivals=_each_aid_alone("addition"), rule=Beats()),
        "09_rationales",
        "ahead",
        note="The logs share no sum, so this is unpaired.",
    ),
    Claim(
        "markup-loops",
        "Figure 4: without markup, a right explanation can end in an output that loops.",
        "more such completions than with markup, in points",
        Lead(
            first=_log("scan", ALONE[1]).but("without markup", scores=("loops",)),
            rivals=(_log("scan", BOTH).but("with markup", scores=("loops",)),),
            rule=Beats(),
        ),
        "10_verifying",
        "an example",
    ),
    Claim(
        "markup-few-slips",
        "With both aids, most failures come of one or two wrong tokens.",
        "percentage of wrong answers with at most two wrong steps besides the output",
        Score(
            first=_log("scan", BOTH).but(task=None, correct=False, scores=("few_slips",)),
            rule=Reaches(50, margin=0),
        ),
        "10_verifying",
        "most",
        note="Steps stand in for tokens.",
    ),
]
