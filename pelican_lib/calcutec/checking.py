"""Check any chain of thought against a world's rules, and find the proof that a prompt asks for."""

import itertools
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pelican_lib.calcutec.logic import Proof, forward_chain, trace
from pelican_lib.calcutec.vocabulary import ARROW, COMMA, FIRST_PRONOUN, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import World

Status = Literal["rule", "leap", "wrong"]


class Checked(NamedTuple):
    """A step is one ``rule``, a ``leap`` to something that does follow, or ``wrong``."""

    step: str
    status: Status
    reason: str


def split(tokens: Sequence[int], *marks: int) -> list[list[int]]:
    """The pieces between some punctuation."""
    groups = itertools.groupby(tokens, marks.__contains__)
    return [list(piece) for is_mark, piece in groups if not is_mark]


def premises(world: World, paragraph: Sequence[int]) -> list[int]:
    """The atoms before a paragraph's first arrow."""
    opening = itertools.takewhile(ARROW.__ne__, paragraph)
    first = world.vocabulary.first_atom
    return [token - first for token in opening if token >= first]


def meanings(world: World, prompt: Sequence[int]) -> dict[int, set[int]]:
    """The atoms that each verbalizer may stand for, going by the demonstrations.

    Those follow from all of its inputs and from no other's. If no atom does, as in a class of
    several atoms, one of its inputs is enough.
    """
    derived: dict[int, list[set[int]]] = {}
    for paragraph in split(prompt, SEMICOLON, FULL_STOP)[:-1]:
        if FIRST_PRONOUN <= paragraph[-1] < world.vocabulary.first_atom:
            _, via = forward_chain(world.rules, premises(world, paragraph))
            derived.setdefault(paragraph[-1], []).append(set(via))
    found = {}
    for word, sets in derived.items():
        others = set().union(*(each for w in derived if w != word for each in derived[w]))
        found[word] = (set.intersection(*sets) - others) or (set.union(*sets) - others)
    return found


def true_proof(world: World, prompt: Sequence[int]) -> tuple[Proof, int] | None:
    """The shortest proof from the query to some verbalizer's meaning, and that verbalizer."""
    _, via = forward_chain(world.rules, premises(world, split(prompt, SEMICOLON, FULL_STOP)[-1]))
    proofs = [
        (trace(atom, via), word)
        for word, atoms in meanings(world, prompt).items()
        for atom in sorted(atoms & set(via))
    ]
    return min(proofs, key=lambda each: len(each[0].steps), default=None)


def check_chain(world: World, prompt: Sequence[int], written: Sequence[int]) -> list[Checked]:
    """Judge each step of the prompt's last paragraph, as ``written`` goes on with it.

    A step may use the query's premises and whatever a sound step has derived.
    """
    query, words = split(prompt, SEMICOLON, FULL_STOP)[-1], world.vocabulary
    known, meant, checked = set(premises(world, query)), meanings(world, prompt), []
    for step in split(split([*query, *written], SEMICOLON, FULL_STOP)[0], COMMA):
        status, reason = _judge(world, step, known, meant)
        if status != "wrong" and step[-1] >= words.first_atom:
            known.add(step[-1] - words.first_atom)
        checked.append(Checked(words.decode(step), status, reason))
    return checked


def _judge(
    world: World, step: list[int], known: set[int], meant: dict[int, set[int]]
) -> tuple[Status, str]:
    words, first = world.vocabulary.words, world.vocabulary.first_atom
    if len(step) < 3 or step.count(ARROW) != 1 or step[-2] != ARROW:
        return "wrong", "this is not a step"
    used, word = {token - first for token in step[:-2]}, words[step[-1]]
    if unknown := sorted(used - known):
        return "wrong", f"{words[unknown[0] + first]} has not been shown"
    goals = meant.get(step[-1], set()) if step[-1] < first else {step[-1] - first}
    for rule in world.rules:
        if rule.consequent in goals and used.issuperset(rule.antecedents):
            return "rule", str(rule)
    if goals & set(forward_chain(world.rules, known)[0]):
        return "leap", f"{word} does follow, but not by one rule from these"
    return "wrong", f"{word} doesn't follow"
