"""A writer who reasons in steps and leaves some out (Assumption 6.1, appendix E)."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pelican_lib.errors import PelicanError

MOST_RULES = 16  # the sets of known atoms, which are all listed, can double with each rule


class Rule(NamedTuple):
    """If all the antecedents hold, so does the consequent."""

    antecedents: tuple[str, ...]
    consequent: str

    def __str__(self) -> str:
        return f"{' and '.join(self.antecedents)} -> {self.consequent}"


@dataclass(frozen=True)
class Writer:
    """Applies a rule at random until the goal is known, and omits each step with ``p_drop``."""

    rules: tuple[Rule, ...]
    premises: frozenset[str]
    p_drop: float

    def __post_init__(self) -> None:
        if not 0 < self.p_drop <= 1:
            raise PelicanError(f"p_drop must be above 0 and at most 1, not {self.p_drop}.")
        if len(self.rules) > MOST_RULES:
            raise PelicanError(f"A writer can have at most {MOST_RULES} rules.")

    def written_steps(self, goal: str, rng: np.random.Generator) -> list[Rule]:
        """The steps that one paragraph shows between the premises and the goal."""
        self.shortest_proof(goal)
        known, steps = self.premises, []
        while goal not in known:
            options = self._options(known)
            steps.append(options[rng.integers(len(options))])
            known |= {steps[-1].consequent}
        return [step for step in steps if rng.random() >= self.p_drop]

    def shortest_proof(self, goal: str) -> int:
        """ℓ: the fewest steps that reach the goal."""
        return min(self._proof_lengths(goal))

    def direct_probability(self, goal: str) -> float:
        """The chance that the goal follows the premises at once, summed over every proof."""
        return sum(p * self.p_drop**length for length, p in self._proof_lengths(goal).items())

    def p_min(self) -> float:
        """The least chance that a step ever has."""
        return 1 / max(len(self._options(known)) for level in self._levels() for known in level)

    def _options(self, known: frozenset[str]) -> list[Rule]:
        return [
            rule
            for rule in self.rules
            if known.issuperset(rule.antecedents) and rule.consequent not in known
        ]

    def _levels(self, goal: str | None = None) -> Iterator[dict[frozenset[str], float]]:
        """The chance of each set of known atoms after 0, 1, 2, ... steps."""
        level = {self.premises: 1.0}
        while level:
            yield level
            following: dict[frozenset[str], float] = defaultdict(float)
            for known, chance in level.items():
                options = [] if goal in known else self._options(known)
                for rule in options:
                    following[known | {rule.consequent}] += chance / len(options)
            level = following

    def _proof_lengths(self, goal: str) -> dict[int, float]:
        ended = (
            sum(chance for known, chance in level.items() if goal in known)
            for level in self._levels(goal)
        )
        lengths = {length: chance for length, chance in enumerate(ended) if chance}
        if not lengths:
            raise PelicanError(f"The premises don't entail {goal!r}.")
        return lengths
