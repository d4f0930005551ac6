"""The ledger's rows for section 8 of the Pelican Soup paper, each on the mean of four data sets."""

from collections.abc import Callable

import pandas as pd

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.plan import STANDARD
from pelican_lib.experiments.verbalizers.results import HALVES
from pelican_lib.experiments.verbalizers.settings import PAPER_SHOTS
from pelican_lib.experiments.verbalizers.study import STUDY
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Cell, Lead, Score
from pelican_lib.studies.rules import Beats, Reaches, Rule
from pelican_lib.studies.selection import Constant, Selection
from pelican_lib.verbalizers.datasets import TITLES

CHAPTER = "08_pronouns"
CHANCE = Constant("chance", 50)
_PAPER: dict[str, pd.Series] = {str(scheme): line for scheme, line in TABLE_4.iterrows()}


def _answers(*schemes: str) -> Selection:
    where = {"condition": STANDARD, "shots": PAPER_SHOTS, "dataset": tuple(TITLES)}
    return Selection(" and ".join(schemes), STUDY, "paper", where | {"scheme": schemes})


def _cells(printed: pd.Series) -> tuple[Cell, ...]:
    return tuple(
        Cell(title, round(printed[name], 1), {"dataset": name}) for name, title in TITLES.items()
    )


def _pronouns_lead(
    name: str, text: str, rival: Selection | Constant, rule: Callable[[float], Rule]
) -> Claim:
    """``rule`` takes the paper's own lead."""
    theirs = rival.points if isinstance(rival, Constant) else _PAPER[rival.label]
    printed = _PAPER["pronoun"] - theirs
    effect = round(printed.mean(), 1)
    test = Lead(
        first=_answers("pronoun"), rivals=(rival,), rule=rule(effect), cells=_cells(printed)
    )
    measure = f"lead of the pronoun scheme over {rival.label}, in points"
    return Claim(f"verbalizers-{name}", f"Table 4: {text}.", measure, test, CHAPTER, effect)


def _accuracy(name: str, scheme: str) -> Claim:
    value = round(_PAPER[scheme].mean(), 1)
    test = Score(
        first=_answers(scheme),
        rule=Reaches(value),
        cells=_cells(_PAPER[scheme]),
        baselines=(CHANCE,),
    )
    text = f"Table 4: GPT-2 Large reaches the paper's accuracy in the {scheme} scheme."
    return Claim(f"verbalizers-{name}", text, "accuracy in per cent", test, CHAPTER, value)


def _crossing(name: str, text: str, measure: str, factor: str) -> Claim:
    having, lacking = HALVES[factor]
    test = Lead(first=_answers(*having), rivals=(_answers(*lacking),), rule=Beats())
    return Claim(f"verbalizers-{name}", text, measure, test, CHAPTER, whose="ours")


CLAIMS = [
    _pronouns_lead(
        "learns",
        "a small model learns in context with verbalizers that say nothing of the task",
        CHANCE,
        Beats,
    ),
    _pronouns_lead(
        "over-foo-bar",
        "pronouns are better verbalizers than foo and bar",
        _answers("foo/bar"),
        Beats,
    ),
    _pronouns_lead(
        "competitive",
        "pronouns are competitive with task-specific prompts",
        _answers("direct"),
        lambda _: Reaches(0),
    ),
    _accuracy("table-4", "pronoun"),
    _accuracy("table-4-direct", "direct"),
    _accuracy("table-4-foo-bar", "foo/bar"),
    _crossing(
        "pronouns-themselves",
        "In the same template, he and she are better verbalizers than foo and bar.",
        "lead in points, averaged over both templates",
        "words",
    ),
    _crossing(
        "template",
        "With the same words, the pronouns' template is better than the direct ones.",
        "lead in points, averaged over both pairs of words",
        "template",
    ),
]
