"""The running example: a small language of restaurant reviews, and tasks in it."""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from pelican_lib.theory.language import Association, Language, document_world
from pelican_lib.theory.logic import Formula, atoms
from pelican_lib.theory.world import World, log

ANSWERS = ("Yes.", "No.")
ASPECTS = (
    ("I liked the meal.", "I disliked the meal."),
    ("It was evening.", "It was daytime."),
    ("The place was busy.", "The place was quiet."),
)
_CLUES = (("Fresh soup", "Burnt soup"), ("candlelight", "sunshine"), ("a queue", "empty tables"))
# Each review with the side that it takes on each aspect: ground truth that owes nothing to logic.
REVIEWS = {
    ", ".join(clues[side] for clues, side in zip(_CLUES, sides, strict=True)) + ".": sides
    for sides in itertools.product((0, 1), repeat=len(ASPECTS))
}


def language() -> Language:
    """Ten atoms, six rules and a formula for each sentence."""
    fresh, burnt, liked, candles, sun, evening, queue, empty, busy, yes = atoms(
        "fresh burnt liked candles sun evening queue empty busy yes"
    )
    knowledge = (fresh >> liked) & (burnt >> ~liked)
    knowledge &= (candles >> evening) & (sun >> ~evening)
    knowledge &= (queue >> busy) & (empty >> ~busy)
    meanings = {
        "The soup was fresh.": fresh,
        "The soup was burnt.": burnt,
        "I liked the meal.": liked,
        "I disliked the meal.": ~liked,
        "It was evening.": evening,
        "It was daytime.": ~evening,
        "The place was busy.": busy,
        "The place was quiet.": ~busy,
        "Yes.": yes,
        "No.": ~yes,
    }
    for review, (soup, light, crowd) in REVIEWS.items():
        meanings[review] = (fresh, burnt)[soup] & (candles, sun)[light] & (queue, empty)[crowd]
    return Language(knowledge, meanings)


def instruction(english: Language, wanted: Sequence[tuple[int, ...]]) -> Formula:
    """Say yes to these combinations of the aspects' sides, and no to the others."""
    yes = english.meaning("Yes.")
    cases = (
        reduce(operator.and_, (english.meaning(ASPECTS[i][side]) for i, side in enumerate(sides)))
        for sides in wanted
    )
    return yes.same_as(reduce(operator.or_, cases, yes & ~yes))


def instruction_accuracy() -> dict[str, np.ndarray]:
    """For each model, its accuracy on each of the 256 yes-or-no tasks about the aspects.

    A model draws uniformly from the answers that it allows.
    """
    english = language()
    scores: dict[str, list[float]] = {}
    for chosen in itertools.product((False, True), repeat=len(REVIEWS)):
        wanted = list(itertools.compress(REVIEWS.values(), chosen))
        told = english.extended({"Task.": instruction(english, wanted)})
        ignorant = replace(told, knowledge=told.knowledge | ~told.knowledge)
        for review, sides in REVIEWS.items():
            right = "Yes." if sides in wanted else "No."
            allowed = {
                "perfect": told.continuations(["Task.", review], ANSWERS),
                "checks pairs of sentences only": told.continuations(
                    ["Task."], told.continuations([review], ANSWERS)
                ),
                "has no knowledge base": ignorant.continuations(["Task.", review], ANSWERS),
                "is not given the instruction": told.continuations([review], ANSWERS),
            }
            for model, answers in allowed.items():
                scores.setdefault(model, []).append(answers.count(right) / len(answers))
    return {model: np.reshape(s, (-1, len(REVIEWS))).mean(axis=1) for model, s in scores.items()}


def verbalizer_worlds(natural_prior: float, flipped_prior: float) -> dict[str, World]:
    """One task, liked against disliked, under three choices of verbalizer.

    A pair of words can split the reviews in 30 ways. "good" and "bad" have their usual sense with
    ``natural_prior`` and the opposite with ``flipped_prior``. "foo" and "bar" favour no sense.
    """
    usual = _splits("good", "bad")
    others = len(usual.latents) - 2
    prior = [natural_prior, flipped_prior, *[(1 - natural_prior - flipped_prior) / others] * others]
    natural = replace(usual, log_prior=log(prior))
    return {
        "natural": natural,
        "arbitrary": _splits("foo", "bar"),
        "flipped": replace(natural, target=1),
    }


def _splits(first: str, second: str) -> World:
    """The two words divide the reviews by one aspect, or by "both" against "not both" of two."""
    english = language()
    splits = [([one], [other]) for one, other in ASPECTS]
    for left, right in itertools.combinations(ASPECTS, 2):
        for i, j in itertools.product((0, 1), repeat=2):
            both = f"{left[i]} {right[j]}"
            english = english.extended({both: english.meaning(left[i]) & english.meaning(right[j])})
            splits.append(([both], [left[1 - i], right[1 - j]]))
    associations: dict[str, Association] = {
        f"{first}: {' or '.join(one)}": {first: one, second: other}
        for split in splits
        for one, other in (split, split[::-1])
    }
    return document_world(english, list(REVIEWS), associations)
