"""Pairs of texts that differ only in which of two pronouns stands for what."""

from collections.abc import Sequence
from typing import NamedTuple

from pelican_lib.calcutec.prompts import COMMON, Prompt
from pelican_lib.calcutec.vocabulary import ARROW, FIRST_PRONOUN, SEMICOLON, Vocabulary


class Swap(NamedTuple):
    """The pronoun ``right`` should follow ``tokens``, and ``wrong`` should follow ``swapped``."""

    tokens: list[int]
    swapped: list[int]
    right: int
    wrong: int


def of_prompt(prompt: Prompt) -> Swap:
    """A plain prompt, and the same with its labels flipped."""
    right, wrong = (prompt.verbalizer(prompt.query.label ^ other, COMMON) for other in (0, 1))
    return _swap(prompt.tokens(), right, wrong)


def of_document(tokens: Sequence[int], vocabulary: Vocabulary) -> Swap | None:
    """A document up to the last pronoun that only earlier paragraphs can foretell.

    That pronoun follows an arrow and is its paragraph's first, and both pronouns came before it.
    """
    seen: set[int] = set()
    place, fresh = None, True
    for i, token in enumerate(tokens):
        if FIRST_PRONOUN <= token < vocabulary.first_atom:
            if fresh and tokens[i - 1] == ARROW and token in seen and len(seen) == 2:
                place, (wrong,) = i, seen - {token}
            seen.add(token)
            fresh = False
        fresh |= token == SEMICOLON
    return None if place is None else _swap(tokens[:place], tokens[place], wrong)


def _swap(tokens: Sequence[int], right: int, wrong: int) -> Swap:
    other = {right: wrong, wrong: right}
    return Swap([*tokens], [other.get(token, token) for token in tokens], right, wrong)
