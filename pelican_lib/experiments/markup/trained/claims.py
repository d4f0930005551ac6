"""The ledger's rows that rest on the small trained models. All of them are our own."""

from typing import Any

from pelican_lib.experiments.markup.trained.study import STUDY
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.variants import Variant
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead, Prerequisite, Score
from pelican_lib.studies.evidence import Test
from pelican_lib.studies.rules import Beats, Reaches
from pelican_lib.studies.selection import Selection

MASTERED = 90
_RIVALS = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY, Variant.NEITHER)
_LONG: dict[str, dict[str, Any]] = {"scan": {"long": True}, "addition": {"length": 14}}
_LONG_WORDS = {
    "scan": f"commands of over {LONGEST_TRAINING_ANSWER} actions",
    "addition": "sums of 14 digits",
}
_LONGEST_TRAINED = {"scan": LONGEST_TRAINING_ANSWER, "addition": 5}


def _long(task: str, arm: Variant = Variant.BOTH) -> Selection:
    return Selection(arm.label, STUDY, task, _LONG[task] | {"arm": str(arm)})


def _without_augmentation(task: str) -> Selection:
    variant = f"{task}-fixed"
    return _long(task).but(STUDY.variant(variant).label, variant=variant)


def _mastered(task: str, arm: Variant) -> Prerequisite:
    """A rival that never learnt the training lengths has had no fair chance on the long ones."""
    short = Selection(arm.label, STUDY, task, {"arm": str(arm), "length": _LONGEST_TRAINED[task]})
    reason = f"With {arm.label}, the model never mastered the training lengths"
    return Prerequisite(short, MASTERED, reason)


def _claim(name: str, text: str, measure: str, test: Test, note: str = "") -> Claim:
    name = f"markup-trained-{name}"
    return Claim(name, text, measure, test, "09_rationales", whose="ours", note=note)


def _both_aids(task: str, title: str) -> Claim:
    return _claim(
        task,
        f"In a model trained from nothing, rationale and markup together carry {title} from "
        "short inputs to long ones, better than either or neither.",
        f"lead over the best of the other three on {_LONG_WORDS[task]}, in points",
        Lead(
            first=_long(task),
            rivals=tuple(_long(task, arm) for arm in _RIVALS),
            rule=Beats(),
            prerequisites=tuple(_mastered(task, arm) for arm in _RIVALS),
        ),
    )


def _augmentation(task: str, tags: str, note: str = "") -> Claim:
    fixed = _without_augmentation(task)
    return _claim(
        f"{task}-augmentation",
        f"A model trained from nothing needs {tags} that start anywhere, besides both aids.",
        f"lead over {fixed.label}, on {_LONG_WORDS[task]}, in points",
        Lead(first=_long(task), rivals=(fixed,), rule=Beats()),
        note,
    )


CLAIMS = [
    _both_aids("addition", "addition"),
    _both_aids("scan", "SCAN"),
    _augmentation("scan", "counters"),
    _augmentation(
        "addition",
        "letters",
        note="The control never reads a letter past F, and its digits are never shuffled.",
    ),
    _claim(
        "scan-solved",
        "With both aids and our shifted counters, a tiny model trained from nothing solves SCAN's "
        "length split.",
        "exact match on the long commands, in per cent",
        Score(
            first=_long("scan"),
            rule=Reaches(99, margin=0),
            baselines=(*(_long("scan", arm) for arm in _RIVALS[:2]), _without_augmentation("scan")),
        ),
    ),
    _claim(
        "100-digits",
        "With both aids, our shifted letters and noise in its attention, a tiny model trained on "
        "sums of 5 digits adds two numbers of 100.",
        "exact match in per cent",
        Score(
            first=_long("addition").but(variant="adder", length=100),
            rule=Reaches(95, margin=0),
            baselines=(
                _long("addition", Variant.MARKUP_ONLY).but("markup only, at 14 digits"),
                _long("addition", Variant.RATIONALE_ONLY).but("rationale only, at 14 digits"),
                _without_augmentation("addition").but("unshifted letters, at 14 digits"),
            ),
        ),
    ),
]
