"""Exact expectations over the prompts that the target writes (Corollary 4.2)."""

import itertools
import math

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.theory.identity import split
from pelican_lib.theory.reader import Reader, read
from pelican_lib.theory.world import World

MOST_PROMPTS = 5_000
MOST_EXAMPLES = 100


def every_prompt(world: World, examples: int) -> tuple[np.ndarray, np.ndarray]:
    """All the encoded prompts of that length which the target can write, and their chances."""
    joint = world.log_input[world.target, :, None] + world.log_label[world.target]
    possible = np.argwhere(np.isfinite(joint))
    if examples > MOST_EXAMPLES or len(possible) ** examples > MOST_PROMPTS:
        raise PelicanError(
            f"{len(possible)} possible examples in each of {examples} places are too many to "
            f"list. The limits are {MOST_PROMPTS:,} prompts and {MOST_EXAMPLES} places."
        )
    prompts = possible[
        np.array(list(itertools.product(range(len(possible)), repeat=examples)), int)
    ]
    return prompts, np.exp(joint[prompts[..., 0], prompts[..., 1]].sum(axis=1))


def expected_terms(world: World, examples: int) -> dict[str, float]:
    """The mean of each term over every prompt."""
    prompts, chances = every_prompt(world, examples)
    terms = split(world, prompts)._asdict()
    return {name: float(chances @ values[:, -1]) for name, values in terms.items()}


def input_divergence(reader: Reader) -> float:
    """KL(P(x | z*) ‖ P(x | S)): how far the reader's next input is from the target's."""
    world = reader.world
    return math.fsum(
        math.exp(own) * (own - reader.log_input(x))
        for x, own in zip(world.inputs, world.log_input[world.target], strict=True)
        if own > -math.inf
    )


def expected_divergence(world: World, examples: int) -> float:
    """The sum over t of the mean ``input_divergence`` after t − 1 examples."""
    return math.fsum(
        chance * input_divergence(read(world, world.decode(history))[-1])
        for length in range(examples)
        for history, chance in zip(*every_prompt(world, length), strict=True)
    )
