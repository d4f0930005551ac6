"""Judge each step of a model's chain of thought against a world's rules."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pelican_lib.calcutec.logic import forward_chain
from pelican_lib.calcutec.typed_prompts import Paragraph, Truth, atoms, truth_of
from pelican_lib.calcutec.world import World

Status = Literal["rule", "leap", "wrong", "undecided"]


class Checked(NamedTuple):
    """A step is one ``rule``, a ``leap`` to something that does follow, or ``wrong``.

    A step to a verbalizer is ``undecided`` if the prompt has no one right answer.
    """

    step: str
    status: Status
    reason: str


def check_chain(world: World, prompt: Sequence[Paragraph], written: Sequence[str]) -> list[Checked]:
    """Judge the steps that a model has ``written`` after the query.

    A step may use any atom that the query names, and whatever a sound step has derived. Steps
    that the query has finished are not the model's, so they are not judged.
    """
    query, truth = prompt[-1], truth_of(world, prompt)
    known, checked = atoms(word for step in query for word in step), []
    given, _, concluded = " ".join(query[-1]).partition(" ->")
    opening = [] if concluded else [given, "->"]
    paragraph = re.split("[;.]", " ".join([*opening, *written]))[0]
    for step in filter(None, map(str.split, paragraph.split(","))):
        status, reason = _judge(world, step, known, truth)
        if status != "wrong":
            known |= atoms(step[-1:])
        checked.append(Checked(" ".join(step), status, reason))
    return checked


def _judge(world: World, step: list[str], known: set[int], truth: Truth) -> tuple[Status, str]:
    if len(step) < 3 or step.count("->") != 1 or step[-2] != "->":
        return "wrong", "this is not a step"
    used, word = atoms(step[:-2]), step[-1]
    if unknown := [each for each in step[:-2] if each not in {f"x{atom}" for atom in known}]:
        return "wrong", f"{unknown[0]} has not been shown"
    if word.startswith("x"):
        goals = atoms([word]) & set(forward_chain(world.rules, known)[0])
    elif truth.answer is None:
        return "undecided", "the prompt has no one right answer"
    else:
        goals = {solution.atom for solution in truth.solutions if solution.verbalizer == word}
    if not goals:
        return "wrong", f"{word} doesn't follow"
    for rule in world.rules:
        if rule.consequent in goals and used.issuperset(rule.antecedents):
            condition = f", if {word} stands for x{rule.consequent}" if len(goals) > 1 else ""
            return "rule", f"{rule}{condition}"
    return "leap", f"{word} does follow, but not by one rule from these"
