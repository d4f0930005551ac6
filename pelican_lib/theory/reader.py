"""The Bayesian reader, one example at a time: the plain form of what ``identity`` computes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pelican_lib.theory.world import Example, World, log_sum


@dataclass(frozen=True, eq=False)
class Reader:
    """A world's own prediction of what follows a history S. ``log_belief`` is log P(z | S)."""

    world: World
    log_belief: np.ndarray

    def log_input(self, x: str) -> float:
        """log P(x | S)"""
        return float(log_sum(self._with_input(x)))

    def log_label(self, x: str, r: str) -> float:
        """log P(r | x, S)"""
        return float(log_sum(self._with_label(x, r)) - log_sum(self._with_input(x)))

    def log_delimiter(self, x: str, r: str) -> float:
        """log P(d | r, x, S)"""
        return float(log_sum(self._with_delimiter(x, r)) - log_sum(self._with_label(x, r)))

    def after(self, x: str, r: str) -> "Reader":
        """The reader one example later, by Bayes' rule."""
        joint = self._with_delimiter(x, r)
        return Reader(self.world, joint - log_sum(joint))

    def _with_input(self, x: str) -> np.ndarray:
        return self.log_belief + self.world.log_input[:, self.world.input_index[x]]

    def _with_label(self, x: str, r: str) -> np.ndarray:
        column = self.world.log_label[:, self.world.input_index[x], self.world.label_index[r]]
        return self._with_input(x) + column

    def _with_delimiter(self, x: str, r: str) -> np.ndarray:
        return self._with_label(x, r) + self.world.log_delimiter


def read(world: World, examples: Iterable[Example]) -> list[Reader]:
    """The reader after 0, 1, ..., T examples."""
    readers = [Reader(world, world.log_prior)]
    for x, r in examples:
        readers.append(readers[-1].after(x, r))
    return readers


def log_joint(world: World, examples: Iterable[Example]) -> np.ndarray:
    """log P(z) P(S | z) for each latent, straight from the world's tables."""
    xs, rs = world.encode(examples).T
    each = world.log_input[:, xs] + world.log_label[:, xs, rs] + world.log_delimiter[:, None]
    return world.log_prior + each.sum(axis=1)
