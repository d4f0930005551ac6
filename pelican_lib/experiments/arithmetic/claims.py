"""The ledger's rows for the paper's Table 3, and for our controls of its explanation."""

from dataclasses import replace

from pelican_lib.experiments.arithmetic.study import STUDY
from pelican_lib.experiments.arithmetic.trials import ALWAYS_0
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead, Score
from pelican_lib.studies.rules import Beats, Reaches
from pelican_lib.studies.selection import Selection

CHAPTER = "07_arithmetic"
PAPER_LEAD = 25.6
PAPER_SEEN = 97.5

# Each way to read the paper's data with steps: the variant, and the arm that read them.
READINGS = {
    "a step may absorb any earlier one, as the prose of appendix G.1 says": ("paper", "merge-any"),
    "the task is sums alone, as in G.1 and Table 2's example": ("sums", "multi-step"),
    "a step absorbs only the one before it, as Algorithm 3 prints": ("paper", "multi-step"),
}


def _answers(variant: str, arm: str, test: str = "unseen") -> Selection:
    return Selection(arm, STUDY, variant, {"arm": arm, "test": test})


def _lead(first: Selection, rival: Selection, effect: float | None = None) -> Lead:
    guess = first.but(ALWAYS_0, scores=(ALWAYS_0,))
    return Lead(first=first, rivals=(rival,), rule=Beats(effect), baselines=(guess,))


def _seen(variant: str, arm: str) -> Score:
    single_step = _answers(variant, "single-step", "seen")
    return Score(
        first=_answers(variant, arm, "seen"), rule=Reaches(PAPER_SEEN), baselines=(single_step,)
    )


def _ours(name: str, text: str, first: Selection, rival: Selection) -> Claim:
    measure = f"lead of {first.label} over {rival.label} on the unseen test, in points"
    return Claim(f"arithmetic-{name}", text, measure, _lead(first, rival), CHAPTER, whose="ours")


def _with_loss_on(variant: str, tokens: str) -> Selection:
    return _answers(variant, "single-step").but(f"a loss on {tokens}")


CLAIMS = [
    Claim(
        "arithmetic-over-single-step",
        "Table 3: data with steps generalise better than bare results.",
        "lead over single-step data on the unseen test, in points",
        {
            reading: _lead(_answers(variant, arm), _answers(variant, "single-step"), PAPER_LEAD)
            for reading, (variant, arm) in READINGS.items()
        },
        CHAPTER,
        PAPER_LEAD,
    ),
    Claim(
        "arithmetic-seen",
        "Table 3: both kinds of data all but master the seen test.",
        "seen accuracy of the model that read steps, the weaker one, in per cent",
        {reading: _seen(variant, arm) for reading, (variant, arm) in READINGS.items()},
        CHAPTER,
        PAPER_SEEN,
    ),
    _ours(
        "over-coverage",
        "With + and *, Algorithm 3's steps do more than show the missing pairs of numbers.",
        _answers("paper", "multi-step"),
        _answers("paper", "coverage"),
    ),
    _ours(
        "sums-over-coverage",
        "On sums alone, steps do more than show the missing pairs of numbers.",
        _answers("sums", "multi-step"),
        _answers("sums", "coverage"),
    ),
    _ours(
        "over-equal-tokens",
        "With + and *, Algorithm 3's steps do more than add tokens.",
        _answers("paper", "multi-step"),
        _answers("paper", "equal-tokens"),
    ),
    _ours(
        "loss-on-results",
        "Bare results generalise too, if the loss covers nothing else.",
        _with_loss_on("results", "results"),
        _with_loss_on("paper", "every token"),
    ),
    _ours(
        "loss-on-operands",
        "Bare results generalise badly for having to predict the operands, and not the signs.",
        _with_loss_on("signs", "results and signs"),
        _with_loss_on("operands", "results and operands"),
    ),
    _ours(
        "steps-hurt",
        "If the loss covers results alone, Algorithm 3's steps hurt.",
        replace(_answers("results", "single-step"), seen_seeds=3),
        replace(_answers("results", "multi-step"), seen_seeds=3),
    ),
]
