"""Prompts: demonstrations and a query, written plainly or as chains of thought."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pelican_lib.calcutec.logic import Step
from pelican_lib.calcutec.process import flatten
from pelican_lib.calcutec.tasks import Task
from pelican_lib.calcutec.vocabulary import ARROW, COMMA, FIRST_PRONOUN, SEMICOLON

COMMON = (FIRST_PRONOUN, FIRST_PRONOUN + 1)  # r1, r2
RARE = (FIRST_PRONOUN + 2, FIRST_PRONOUN + 3)  # r3, r4


class Example(NamedTuple):
    """An input by its number, its class, and its proof with all premises in the first step."""

    number: int
    label: int
    steps: tuple[Step, ...]

    @property
    def premises(self) -> tuple[int, ...]:
        """The input's atoms, in the order in which they are written."""
        return self.steps[0].antecedents


@dataclass(frozen=True)
class Prompt:
    """If ``flipped``, class 0 takes the second verbalizer."""

    task: Task
    demonstrations: tuple[Example, ...]
    query: Example
    flipped: bool

    def verbalizer(self, label: int, verbalizers: Sequence[int]) -> int:
        """The token that stands for a class."""
        return verbalizers[label ^ self.flipped]

    def tokens(self, verbalizers: Sequence[int] = COMMON, *, chain: bool = False) -> list[int]:
        """The prompt, up to the query's arrow."""
        atom_tokens = self.task.inputs.world.vocabulary.atom_tokens
        tokens: list[int] = []
        for example in self.demonstrations:
            for step in example.steps if chain else example.steps[:1]:
                tokens += [*atom_tokens(step.antecedents), ARROW]
                tokens += [*atom_tokens([step.consequent]), COMMA]
            tokens[-2:] = [self.verbalizer(example.label, verbalizers), SEMICOLON]
        return [*tokens, *atom_tokens(self.query.premises), ARROW]

    def text(self, verbalizers: Sequence[int] = COMMON, *, chain: bool = False) -> str:
        """The prompt in words."""
        return self.task.inputs.world.vocabulary.decode(self.tokens(verbalizers, chain=chain))


def draw_example(
    task: Task, label: int, rng: np.random.Generator, *, unlike: int | None = None
) -> Example:
    """One of a class's inputs, uniformly, other than the input numbered ``unlike``."""
    pool = task.pools[label][task.pools[label] != unlike]
    number = int(pool[rng.integers(len(pool))])
    proof = task.proof(number, label)
    steps = flatten(proof, rng)
    steps[0] = Step(proof.premises, steps[0].consequent)
    steps = [Step(tuple(rng.permutation(s.antecedents).tolist()), s.consequent) for s in steps]
    return Example(number, label, tuple(steps))


def draw_independent(task: Task, count: int, rng: np.random.Generator) -> list[Example]:
    """Examples as the bound assumes them: a fair coin for each class, and repeats allowed."""
    return [draw_example(task, int(rng.integers(2)), rng) for _ in range(count)]


def draw_prompts(task: Task, shots: int, count: int, rng: np.random.Generator) -> list[Prompt]:
    """Prompts with balanced, shuffled demonstrations, which may repeat but are never the query.

    Every four prompts hold both classes of query with both assignments of the verbalizers.
    """
    prompts = []
    for i in range(count):
        query = draw_example(task, i % 2, rng)
        labels = rng.permutation(np.arange(shots) % 2).tolist()
        shown = tuple(draw_example(task, label, rng, unlike=query.number) for label in labels)
        prompts.append(Prompt(task, shown, query, flipped=i % 4 >= 2))
    return prompts


def shuffle_labels(prompt: Prompt, rng: np.random.Generator) -> Prompt:
    """The same prompt with the demonstrations' labels dealt out again."""
    labels = rng.permutation([example.label for example in prompt.demonstrations]).tolist()
    shown = [e._replace(label=new) for e, new in zip(prompt.demonstrations, labels, strict=True)]
    return Prompt(prompt.task, tuple(shown), prompt.query, prompt.flipped)


def spare_atoms(prompt: Prompt, rng: np.random.Generator) -> list[int]:
    """Two ordinary atoms to use as verbalizers: the tokens with least part in the prompt."""
    inputs = prompt.task.inputs
    steps = [step for example in prompt.demonstrations for step in example.steps]
    uses = Counter(atom for step in steps for atom in (*step.antecedents, step.consequent))
    taken = inputs.entails[:, prompt.query.number].copy()
    taken[[*prompt.task.classes[0], *prompt.task.classes[1]]] = True
    ranked = sorted(rng.permutation(inputs.world.atoms).tolist(), key=lambda a: (taken[a], uses[a]))
    return inputs.world.vocabulary.atom_tokens(rng.permutation(ranked[:2]).tolist())
