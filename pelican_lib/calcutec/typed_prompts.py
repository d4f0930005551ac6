"""Read a prompt that a person wrote, and find the tasks that it fits.

A prompt doesn't say what its verbalizers stand for, and a few demonstrations often fit several
tasks. So it has a right answer only if all of those tasks agree.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pelican_lib.calcutec.logic import Step, forward_chain, trace
from pelican_lib.calcutec.world import World
from pelican_lib.errors import PelicanError

_STEP = re.compile(r"(x\d+ )+-> \w+")
_OPEN_STEP = re.compile(r"x\d+( x\d+)*( ->( x\d+)?)?")

Paragraph = list[list[str]]  # steps, each a list of words


class Solution(NamedTuple):
    """If ``verbalizer`` stands for ``atom``, it follows from the query by these ``steps``."""

    verbalizer: str
    atom: int
    steps: tuple[Step, ...]


class Truth(NamedTuple):
    """The atoms that each verbalizer may stand for, and the solutions, shortest first."""

    meanings: dict[str, set[int]]
    solutions: list[Solution]

    @property
    def answer(self) -> str | None:
        """The right verbalizer, if the prompt settles it. That takes two classes."""
        answers = {solution.verbalizer for solution in self.solutions}
        return answers.pop() if len(answers) == 1 and len(self.meanings) > 1 else None


def read(world: World, text: str) -> list[Paragraph]:
    """The demonstrations and, last, the query. A typo is refused with its line."""
    paragraphs: list[Paragraph] = [[]]
    for found in re.finditer(r"\s*([^,;.]*)([,;.]?)", text.lower()):
        step, mark = world.vocabulary.decode(world.vocabulary.encode(found[1])), found[2]
        if fault := _fault(step, mark):
            line = text.count("\n", 0, found.start(1)) + 1
            raise PelicanError(f"Line {line}: {fault}" if "\n" in text else fault)
        paragraphs[-1].append(step.split())
        if not mark:
            break
        if mark != ",":
            paragraphs.append([])
    return paragraphs


def _fault(step: str, mark: str) -> str | None:
    if not mark and (not step or (_STEP.fullmatch(step) and "r" in step)):
        return "A prompt ends with its query, such as `x4 x6 x31 ->`."
    if not step:
        return f"`{mark}` has no step before it."
    if not (_STEP if mark else _OPEN_STEP).fullmatch(step):
        return f"`{step[:60]}` is not one step, such as `x4 x6 -> x9`. Steps end in `,` or `;`."
    if mark == "," and "r" in step:
        return f"`{step[:60]}` ends a demonstration, so `;` must follow it."
    return None


def atoms(words: Iterable[str]) -> set[int]:
    """The numbers of the atoms among some words."""
    return {int(word[1:]) for word in words if word.startswith("x")}


def premises(paragraph: Paragraph) -> set[int]:
    """The atoms that a paragraph uses before it has derived them."""
    given: set[int] = set()
    derived: set[int] = set()
    for step in paragraph:
        arrow = step.index("->") if "->" in step else len(step)
        given |= atoms(step[:arrow]) - derived
        derived |= atoms(step[arrow:])
    return given


def truth_of(world: World, prompt: Sequence[Paragraph]) -> Truth:
    """Every way to solve the query that the demonstrations leave open."""
    meant = meanings(world, prompt[:-1])
    follows, via = forward_chain(world.rules, premises(prompt[-1]))
    solutions = [
        Solution(word, atom, trace(atom, via).steps)
        for word, candidates in meant.items()
        for atom in sorted(candidates & set(follows))
    ]
    return Truth(meant, sorted(solutions, key=lambda solution: len(solution.steps)))


def meanings(world: World, demonstrations: Sequence[Paragraph]) -> dict[str, set[int]]:
    """The atoms that each verbalizer may stand for, or nothing if no task fits.

    Those are reached by all of its demonstrations, and follow from no other's. If no atom is, as
    in a class of several atoms, one of its demonstrations is enough.
    """
    labelled = [(each[-1][-1], each) for each in demonstrations if each[-1][-1].startswith("r")]
    found = {}
    for word in dict.fromkeys(label for label, _ in labelled):
        others = [_follows(world, each) for label, each in labelled if label != word]
        own = [_reached(world, each) for label, each in labelled if label == word]
        own = [reached.difference(*others) for reached in own]
        if not all(own):
            return {}
        found[word] = set.intersection(*own) or set.union(*own)
    return found


def _follows(world: World, paragraph: Paragraph) -> set[int]:
    return set(forward_chain(world.rules, premises(paragraph))[0])


def _reached(world: World, paragraph: Paragraph) -> set[int]:
    """A chain of thought shows its last rule. A plain demonstration may mean all that follows."""
    derived, used = _follows(world, paragraph) - premises(paragraph), atoms(paragraph[-1])
    shown = {rule.consequent for rule in world.rules if used.issuperset(rule.antecedents)}
    return (shown & derived or derived) if len(paragraph) > 1 else derived
