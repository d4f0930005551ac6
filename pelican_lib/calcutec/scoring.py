"""Mark a chain of thought, and tell whether a query was ever the opening of a paragraph."""

import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pelican_lib.calcutec.prompts import Prompt
from pelican_lib.calcutec.vocabulary import ARROW, COMMA, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import World


class Mark(NamedTuple):
    """Whether a chain reached a verbalizer, and the right one, and how many steps were valid."""

    answered: bool
    correct: bool
    steps: int
    valid_steps: int


class Slip(NamedTuple):
    """The number of a chain's first invalid step, or 0, and whether it spelt out its class."""

    first_invalid: int
    named_class: bool


def stop_tokens(verbalizers: Sequence[int]) -> list[int]:
    """A chain ends at a verbalizer, or with no answer at the end of its paragraph."""
    return [*verbalizers, SEMICOLON, FULL_STOP]


def mark_chain(prompt: Prompt, verbalizers: Sequence[int], written: Sequence[int]) -> Mark:
    """Mark what a model wrote after the query's arrow.

    A step is valid if it has the form ``... -> word`` and the query entails each of its words.
    """
    answer, _, valid = _read_chain(prompt, verbalizers, written)
    right = prompt.verbalizer(prompt.query.label, verbalizers)
    return Mark(answer is not None, answer == right, len(valid), sum(valid))


def find_slip(prompt: Prompt, verbalizers: Sequence[int], written: Sequence[int]) -> Slip:
    """Where a chain first went wrong, and whether it wrote its class's atom for the verbalizer."""
    _, steps, valid = _read_chain(prompt, verbalizers, written)
    task = prompt.task
    own = task.inputs.world.vocabulary.atom_tokens(task.classes[prompt.query.label])
    return Slip(0 if all(valid) else valid.index(False) + 1, any(s[-1] in own for s in steps))


def _read_chain(
    prompt: Prompt, verbalizers: Sequence[int], written: Sequence[int]
) -> tuple[int | None, list[list[int]], list[bool]]:
    """A chain's answer, its steps, and whether each is valid."""
    stops, inputs, query = stop_tokens(verbalizers), prompt.task.inputs, prompt.query
    end = next((i for i, token in enumerate(written) if token in stops), len(written))
    answer = written[end] if end < len(written) and written[end] in verbalizers else None
    right = prompt.verbalizer(query.label, verbalizers)

    atom_tokens = inputs.world.vocabulary.atom_tokens
    true = {right, *atom_tokens(np.flatnonzero(inputs.entails[:, query.number]).tolist())}
    chain = [*atom_tokens(query.premises), ARROW, *written[: end + (answer is not None)]]
    steps = [list(s) for comma, s in itertools.groupby(chain, COMMA.__eq__) if not comma]
    valid = [len(s) > 2 and s[-2] == ARROW and true >= {*s[:-2], s[-1]} for s in steps]
    return answer, steps, valid


class Openings:
    """The premises of some entries of the index, which are the openings of their paragraphs."""

    def __init__(self, world: World, entries: np.ndarray) -> None:
        self._whole = {world.proof(entry).premises for entry in np.unique(entries)}
        self._parts = {
            part
            for whole in self._whole
            for size in range(3, len(whole))
            for part in itertools.combinations(whole, size)
        }

    def familiarity(self, premises: Sequence[int]) -> Literal["same", "within", "new"]:
        """Whether these atoms were an opening, lay within one, or neither."""
        key = tuple(sorted(premises))
        return "same" if key in self._whole else "within" if key in self._parts else "new"
