"""The ledger's rows that need a model to be prompted."""

from pelican_lib.experiments.markup.study import STUDY
from pelican_lib.markup.variants import Variant
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead
from pelican_lib.studies.rules import Beats
from pelican_lib.studies.selection import Selection

CHAPTER = "09_rationales"
FLOOR = 10.0  # points of exact match, under which a model has hardly begun a task
PAPER_OVER_INVERTED = 65.2


def _answers(variant: str, task: str, arm: Variant) -> Selection:
    return Selection(arm.label, STUDY, variant, {"task": task, "arm": str(arm)})


def _open_model(task: str, title: str) -> Claim:
    alone = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY)
    test = Lead(
        first=_answers("360m", task, Variant.BOTH),
        rivals=tuple(_answers("360m", task, arm) for arm in alone),
        rule=Beats(),
        floor=FLOOR,
    )
    return Claim(
        f"markup-open-{task}",
        f"On {title}, a small open model does better with both aids than with either.",
        "lead over the better of the two, in points",
        test,
        CHAPTER,
        whose="ours",
    )


CLAIMS = [
    Claim(
        "markup-scan-inverted",
        "Table 1: on SCAN, a rationale that comes after the output helps far less.",
        "lead of the rationale that comes first, in points",
        Lead(
            first=_answers("inverted", "scan", Variant.BOTH),
            rivals=(_answers("inverted", "scan", Variant.INVERTED),),
            rule=Beats(PAPER_OVER_INVERTED),
            floor=FLOOR,
        ),
        CHAPTER,
        PAPER_OVER_INVERTED,
        note="text-davinci-002 is retired, and the authors published no log of this prompt. It "
        "needs a model that can follow the prompts, and those that we tried can't.",
    ),
    _open_model("scan", "SCAN"),
    _open_model("addition", "addition"),
]
