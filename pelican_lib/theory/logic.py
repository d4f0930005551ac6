"""Propositional logic by listing every story: every way to make the atoms true or false."""

from dataclasses import dataclass

import numpy as np

from pelican_lib.errors import PelicanError

MOST_ATOMS = 20


@dataclass(frozen=True, eq=False)
class Formula:
    """A meaning: whether it is true in each story.

    ``&`` is and, ``|`` is or, ``~`` is not and ``>>`` is implies. Python binds ``>>`` tighter than
    ``&`` and ``|``, so bracket both sides of it.
    """

    atoms: tuple[str, ...]
    truth: np.ndarray

    def __and__(self, other: "Formula") -> "Formula":
        if other.atoms != self.atoms:
            raise PelicanError("Formulas can be combined only if one call made all their atoms.")
        return Formula(self.atoms, self.truth & other.truth)

    def __invert__(self) -> "Formula":
        return Formula(self.atoms, ~self.truth)

    def __or__(self, other: "Formula") -> "Formula":
        return ~(~self & ~other)

    def __rshift__(self, other: "Formula") -> "Formula":
        return ~self | other

    def __bool__(self) -> bool:
        raise PelicanError("Combine formulas with &, | and ~, not with and, or and not.")

    def same_as(self, other: "Formula") -> "Formula":
        """Each is true exactly when the other is."""
        return (self >> other) & (other >> self)

    def possible(self) -> bool:
        """Whether some story makes it true."""
        return bool(self.truth.any())

    def stories(self) -> list[tuple[str, ...]]:
        """The stories that make it true, each as its true atoms."""
        return [
            tuple(atom for bit, atom in enumerate(self.atoms) if story >> bit & 1)
            for story in np.flatnonzero(self.truth)
        ]


def atoms(names: str) -> list[Formula]:
    """An atom for each of the names, which spaces separate."""
    words = tuple(names.split())
    if len(words) > MOST_ATOMS or len(set(words)) < len(words):
        raise PelicanError(f"Name at most {MOST_ATOMS} atoms, each once.")
    stories = np.arange(2 ** len(words))
    return [Formula(words, (stories >> bit & 1).astype(bool)) for bit in range(len(words))]


def relation(knowledge: Formula, first: Formula, second: Formula) -> str:
    """What ``first`` says of ``second`` to someone with this knowledge (Assumption 3.1)."""
    if not (knowledge & first & second).possible():
        return "contradiction"
    if not (knowledge & first & ~second).possible():
        return "entailment"
    return "neutral"
