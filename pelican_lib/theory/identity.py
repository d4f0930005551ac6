"""The identity behind Theorem 4.1, for long prompts and for many prompts at once."""

from typing import NamedTuple

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.theory.world import World, log_sum

MOST_WORK = 500_000_000
_BLOCK = 2**17  # numbers in a block of examples: few enough to stay in the processor's cache
_LONGEST_BLOCK = 128  # renormalising this often keeps the logarithms small, and so precise


class Terms(NamedTuple):
    """The :doc:`six quantities </book/reference/theory>` of the identity, in nats.

    Each is an array whose last axis counts the examples read: 0, 1, ..., T. ``log_likelihood``
    equals the sum of the others. Each comes from its own definition, so that this is a fact to
    check.

    Example:
        >>> from pelican_lib.theory.identity import split
        >>> from pelican_lib.theory.world_file import read_world
        >>> world, examples = read_world("world.json")
        >>> totals = split(world, world.encode(examples)).totals()
        >>> round(totals.pop("log_likelihood"), 3), round(sum(totals.values()), 3)
        (-0.717, -0.717)
    """

    log_likelihood: np.ndarray
    prior_term: np.ndarray
    label_term: np.ndarray
    input_term: np.ndarray
    posterior_gap: np.ndarray
    delimiter_gap: np.ndarray

    @property
    def bound(self) -> np.ndarray:
        """What Theorem 4.1 keeps: a lower bound on ``log_likelihood``."""
        return self.prior_term + self.label_term + self.input_term

    @property
    def residual(self) -> np.ndarray:
        """The left side of the identity less the right."""
        return self.log_likelihood - self.bound - self.posterior_gap - self.delimiter_gap

    def totals(self) -> dict[str, float]:
        """A single prompt's terms after its last example.

        Returns:
            The six numbers by name, as ``pelican bound --json`` prints them.
        """
        # Adding 0 turns -0.0 into 0.0.
        return {name: values[..., -1].item() + 0.0 for name, values in self._asdict().items()}


def split(world: World, prompts: np.ndarray) -> Terms:
    """Split the ideal reader's log-likelihood of some labels into the terms of the bound.

    Args:
        world: What ``read_world`` gave.
        prompts: One encoded prompt of shape [T, 2], or several of shape [prompt, T, 2].

    Returns:
        Each term after 0, 1, ..., T examples.

    Example:
        >>> from pelican_lib.theory.identity import split
        >>> from pelican_lib.theory.world_file import read_world
        >>> world, examples = read_world("world.json")
        >>> terms = split(world, world.encode(examples))
        >>> terms.posterior_gap.round(2).tolist()
        [1.61, 0.54, 0.26]
    """
    xs, rs = np.atleast_2d(prompts[..., 0]), np.atleast_2d(prompts[..., 1])
    check_work(len(world.latents), xs.size)
    target = world.target
    if np.isneginf(world.log_prior[target]):
        raise PelicanError(
            f"The target {world.latents[target]!r} has prior 0, so the bound is minus infinity."
        )
    group = max(1, _BLOCK // (len(world.latents) * max(1, xs.shape[1])))
    groups = [
        _predictions(world, xs[i : i + group], rs[i : i + group]) for i in range(0, len(xs), group)
    ]
    of_input, of_label, of_delimiter, of_target = np.concatenate(groups, axis=1)
    prior = np.full((len(xs), 1), world.log_prior[target])
    terms = Terms(
        log_likelihood=_running_sum(of_label),
        prior_term=prior.repeat(xs.shape[1] + 1, axis=1),
        label_term=_running_sum(world.log_label[target, xs, rs] + world.log_delimiter[target]),
        input_term=_running_sum(world.log_input[target, xs] - of_input),
        posterior_gap=-np.concatenate([prior, of_target], axis=1),
        delimiter_gap=_running_sum(-of_delimiter),
    )
    return terms if prompts.ndim == 3 else Terms(*(values[0] for values in terms))


def check_work(latents: int, examples: int) -> None:
    """Refuse a computation that would take minutes."""
    if latents * examples > MOST_WORK:
        raise PelicanError(
            f"{latents:,} latents × {examples:,} examples is over the limit of {MOST_WORK:,}."
        )


def _predictions(world: World, xs: np.ndarray, rs: np.ndarray) -> np.ndarray:
    """log P of each input, label and delimiter given what precedes it, and then of z*."""
    result = np.empty((4, *xs.shape))
    belief = np.broadcast_to(world.log_prior[:, None, None], (len(world.latents), len(xs), 1))
    delimiter = world.log_delimiter[:, None, None]
    length = int(np.clip(_BLOCK // belief.size, 1, _LONGEST_BLOCK))
    for start in range(0, xs.shape[1], length):
        block = np.s_[..., start : start + length]
        inputs, labels = world.log_input[:, xs[block]], world.log_label[:, xs[block], rs[block]]
        after = belief + np.cumsum(inputs + labels + delimiter, axis=-1)
        # Shifting, where subtracting the last example would give NaN for a latent it rules out.
        before = np.concatenate([belief, after[..., :-1]], axis=-1)
        whole = log_sum(after)
        history = np.concatenate([log_sum(belief), whole[:, :-1]], axis=-1)
        with_input, with_label = log_sum(before + inputs), log_sum(before + inputs + labels)
        result[block] = (
            with_input - history,
            with_label - with_input,
            log_sum(before + inputs + labels + delimiter) - with_label,
            after[world.target] - whole,
        )
        belief = after[..., -1:] - whole[:, -1:]
    return np.minimum(result, 0.0)  # rounding can lift a probability of 1 just above it


def _running_sum(steps: np.ndarray) -> np.ndarray:
    return np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0)))
