"""Horn clauses, forward chaining and proofs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """The clause ``antecedents -> consequent``. A rule is a step with two antecedents.

    Attributes:
        antecedents: The numbers of the atoms before the arrow.
        consequent: The number of the atom after it.

    Example:
        >>> from pelican_lib.calcutec.logic import Step
        >>> print(Step((1, 2), 3))
        x1 x2 -> x3
    """

    antecedents: tuple[int, ...]
    consequent: int

    def __str__(self) -> str:
        return " ".join([*(f"x{atom}" for atom in self.antecedents), f"-> x{self.consequent}"])


@dataclass(frozen=True)
class Proof:
    """The rules that lead from some premises to a goal.

    Attributes:
        steps: The rules. Each comes after those that it needs.

    Example:
        >>> from pelican_lib.calcutec.logic import Proof, Step
        >>> proof = Proof((Step((1, 2), 3), Step((3, 4), 5)))
        >>> proof.premises, proof.goal
        ((1, 2, 4), 5)
    """

    steps: tuple[Step, ...]

    @property
    def goal(self) -> int:
        """The atom that is proved."""
        return self.steps[-1].consequent

    @property
    def premises(self) -> tuple[int, ...]:
        """The atoms that are used and never derived."""
        used = {atom for step in self.steps for atom in step.antecedents}
        return tuple(sorted(used - {step.consequent for step in self.steps}))

    def depths(self) -> dict[int, int]:
        """How many steps deep each atom lies. Premises are at 0."""
        depth = dict.fromkeys(self.premises, 0)
        for antecedents, consequent in self.steps:
            depth[consequent] = 1 + max(depth[atom] for atom in antecedents)
        return depth

    def part(self, atom: int) -> "Proof":
        """The steps that lead to one derived atom."""
        return trace(atom, {step.consequent: step for step in self.steps})

    def is_left_branching(self) -> bool:
        """Whether each step joins the result of the one before to a new premise."""
        steps = len(self.steps)
        return self.depths()[self.goal] == steps and len(self.premises) == steps + 1

    def forks(self) -> bool:
        """Whether two steps each use two premises of their own, as in a balanced proof."""
        premises = {*self.premises}
        pairs = [pair for step in self.steps if (pair := {*step.antecedents}) <= premises]
        return any(one.isdisjoint(other) for one in pairs for other in pairs)


def forward_chain(
    rules: Sequence[Step], premises: Iterable[int]
) -> tuple[dict[int, int], dict[int, Step]]:
    """Everything that the premises entail: each atom's least depth, and the rule that gives it."""
    depth = dict.fromkeys(premises, 0)
    via: dict[int, Step] = {}
    while True:
        fired: dict[int, Step] = {}
        for rule in rules:
            (left, right), consequent = rule
            if left in depth and right in depth and consequent not in depth:
                fired.setdefault(consequent, rule)
        if not fired:
            return depth, via
        depth |= dict.fromkeys(fired, 1 + max(depth.values()))
        via |= fired


def trace(goal: int, via: dict[int, Step]) -> Proof:
    """Walk back from a goal to the premises."""
    steps: dict[int, Step] = {}

    def visit(atom: int) -> None:
        if atom in via and atom not in steps:
            for antecedent in via[atom].antecedents:
                visit(antecedent)
            steps[atom] = via[atom]

    visit(goal)
    return Proof(tuple(steps.values()))
