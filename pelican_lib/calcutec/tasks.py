"""Binary classification tasks: two classes of atoms, and the inputs that entail just one."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

import numpy as np

from pelican_lib.calcutec.logic import Proof, Step
from pelican_lib.calcutec.settings import Kind, Shape
from pelican_lib.calcutec.world import World
from pelican_lib.errors import PelicanError

KINDS: tuple[Kind, ...] = get_args(Kind)
SHAPES: tuple[Shape, ...] = get_args(Shape)

MIN_INPUTS = 3  # a query, and two different demonstrations
MAX_CLASSES = 1_000_000
MAX_DRAWS = 200_000


class Inputs:
    """Every premise set of one shape in a world. Each table is indexed ``[atom, input]``.

    ``proves``: the input proves the atom in this shape. ``sooner``: the atom is a premise, or
    follows at less depth or from fewer premises. ``entails``: it follows at all.
    """

    def __init__(self, world: World, shape: Shape) -> None:
        self.world, self.shape = world, shape
        proofs: dict[tuple[int, ...], dict[int, Proof]] = {}
        for atom in world.topics.tolist():
            for proof in _proofs_of_shape(world, atom, shape):
                proofs.setdefault(proof.premises, {}).setdefault(atom, proof)
        self.premises, self.proofs = list(proofs), list(proofs.values())

        self.proves = np.zeros((world.atoms, len(proofs)), dtype=bool)
        for number, atoms in enumerate(self.proofs):
            self.proves[list(atoms), number] = True
        premises = np.array(self.premises, dtype=int).reshape(-1, int(shape[-1])).T
        self.entails = _following(world, premises)
        self.sooner = _following(world, premises, rounds=2 if shape == "branching-4" else 1)
        for place in range(len(premises)):
            self.sooner |= _following(world, np.delete(premises, place, axis=0))

    def eligible(self, own: tuple[int, ...], other: tuple[int, ...]) -> np.ndarray:
        """The inputs that reach the class ``own`` in this shape and no easier way, and only it."""
        reaches = self.proves[list(own)].any(0) & ~self.sooner[list(own)].any(0)
        return np.flatnonzero(reaches & ~self.entails[list(other)].any(0))


inputs_of = lru_cache(maxsize=6)(Inputs)


@dataclass(frozen=True, eq=False)
class Task:
    """``classes[label]`` is a disjunction of atoms, and ``pools[label]`` numbers its inputs."""

    kind: Kind
    inputs: Inputs
    classes: tuple[tuple[int, ...], tuple[int, ...]]
    pools: tuple[np.ndarray, np.ndarray]

    def proof(self, number: int, label: int) -> Proof:
        """The proof by which an input reaches its class."""
        proofs = self.inputs.proofs[number]
        return next(proofs[atom] for atom in self.classes[label] if atom in proofs)


@lru_cache(maxsize=8)
def classes_of(world: World, kind: Kind) -> np.ndarray:
    """Every class of a kind, a row each. Its atoms are ones that documents can be about."""
    size = {"single": 1, "triple": 3}.get(kind, 2)
    rows = list(itertools.islice(itertools.combinations(world.topics, size), MAX_CLASSES + 1))
    if len(rows) > MAX_CLASSES:
        raise PelicanError(
            f"This world has more than {MAX_CLASSES:,} {kind} classes. Lower 'atoms', or leave "
            f"{kind!r} out of 'kinds'."
        )
    classes = np.array(rows, dtype=int).reshape(-1, size)
    if size == 2:
        return classes[world.held_out[tuple(classes.T)] == (kind == "double-unseen")]
    return classes


def draw_tasks(world: World, kind: Kind, shape: Shape, count: int, seed: int) -> list[Task]:
    """Different tasks, uniformly from those whose classes each have ``MIN_INPUTS`` inputs.

    A world that has fewer than ``count`` gives all that it has.
    """
    inputs, classes = inputs_of(world, shape), classes_of(world, kind)
    rng = np.random.default_rng([seed, 2, KINDS.index(kind), SHAPES.index(shape)])
    pairs, tasks = len(classes) ** 2, []
    for pair in rng.choice(pairs, min(pairs, MAX_DRAWS), replace=False):
        first, second = (tuple(classes[i].tolist()) for i in divmod(pair, len(classes)))
        if first > second or set(first) & set(second):
            continue
        pools = (inputs.eligible(first, second), inputs.eligible(second, first))
        if min(map(len, pools)) >= MIN_INPUTS:
            tasks.append(Task(kind, inputs, (first, second), pools))
        if len(tasks) == count:
            break
    return tasks


def _following(world: World, premises: np.ndarray, rounds: int | None = None) -> np.ndarray:
    """``forward_chain`` for each column of premises at once, to a depth of ``rounds``."""
    known = np.zeros((world.atoms, premises.shape[1]), dtype=bool)
    np.put_along_axis(known, premises, True, axis=0)
    for _ in range(rounds or world.atoms):
        before = known.copy()
        for (left, right), consequent in world.rules:
            known[consequent] |= before[left] & before[right]
        if (known == before).all():
            break
    return known


def _proofs_of_shape(world: World, atom: int, shape: Shape) -> Iterator[Proof]:
    def chains(goal: int, length: int) -> Iterator[tuple[Step, ...]]:
        for rule in world.rules_for(goal):
            if length == 1:
                yield (rule,)
            else:
                for lower in rule.antecedents:
                    yield from ((*chain, rule) for chain in chains(lower, length - 1))

    def forks(goal: int) -> Iterator[tuple[Step, ...]]:
        for rule in world.rules_for(goal):
            for left, right in itertools.product(*map(world.rules_for, rule.antecedents)):
                yield left, right, rule

    length = 2 if shape == "branching-3" else 3
    for steps in forks(atom) if shape == "balanced-4" else chains(atom, length):
        mentioned = {atom, *(a for step in steps for a in step.antecedents)}
        if len(mentioned) == 2 * length + 1:  # no atom has two places in the tree
            yield Proof(steps)
