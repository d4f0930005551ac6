"""A finite latent variable model of prompts. Probabilities are kept as natural logarithms."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pelican_lib.errors import PelicanError
from pelican_lib.settings import suggestion

Example = tuple[str, str]
MOST_CELLS = 25_000_000


def log(probabilities: ArrayLike) -> np.ndarray:
    """The logarithm, with minus infinity for 0."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(probabilities, dtype=float))


def log_sum(logs: np.ndarray, axis: int = 0) -> np.ndarray:
    """The logarithm of a sum, from its terms' logarithms. Importing SciPy's slows the command."""
    top = np.max(logs, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def normalised(logs: np.ndarray) -> np.ndarray:
    """Rescale the last axis to add up to 1. A row of zeros stays as it is."""
    total = log_sum(logs, axis=-1)[..., None]
    return logs - np.where(np.isfinite(total), total, 0.0)


def unknown_name(kind: str, name: str, known: Collection[str]) -> str:
    """The end of a message about a name that the world lacks."""
    hint = f" {suggestion(name, known)}" if 0 < len(known) <= 30 else ""
    return f"the world has no {kind} {name[:60]!r}.{hint}"


def check_size(latents: int, inputs: int, labels: int) -> None:
    """Refuse a world whose table of labels would not fit in memory."""
    if latents * inputs * labels > MOST_CELLS:
        raise PelicanError(
            f"{latents:,} latents × {inputs:,} inputs × {labels:,} labels is over the limit of "
            f"{MOST_CELLS:,}."
        )


@dataclass(frozen=True, eq=False)
class World:
    """A document draws a latent z, and then examples that are independent given z.

    An example is an input x, a label r, and the delimiter d. ``target`` indexes z*, the latent
    that the prompt's author has in mind.
    """

    latents: tuple[str, ...]
    inputs: tuple[str, ...]
    labels: tuple[str, ...]
    log_prior: np.ndarray  # [z]
    log_input: np.ndarray  # [z, x]
    log_label: np.ndarray  # [z, x, r]
    log_delimiter: np.ndarray  # [z]
    target: int = 0

    @cached_property
    def input_index(self) -> dict[str, int]:
        """Each input's place in the tables."""
        return {name: index for index, name in enumerate(self.inputs)}

    @cached_property
    def label_index(self) -> dict[str, int]:
        """Each label's place in the tables."""
        return {name: index for index, name in enumerate(self.labels)}

    def encode(self, examples: Iterable[Example]) -> np.ndarray:
        """Turn a prompt into indices.

        Args:
            examples: (input, label) pairs. The target must allow each one.

        Returns:
            An array of shape [T, 2], for ``split``.

        Example:
            >>> from pelican_lib.theory.world_file import read_world
            >>> world, _ = read_world("world.json")
            >>> world.encode([("bland", "bar"), ("tasty", "foo")]).tolist()
            [[1, 1], [0, 0]]
        """
        rows = []
        for number, (x, r) in enumerate(examples, 1):
            if x not in self.input_index:
                raise PelicanError(f"Example {number}: {unknown_name('input', x, self.inputs)}")
            if r not in self.label_index:
                raise PelicanError(f"Example {number}: {unknown_name('label', r, self.labels)}")
            rows.append((self.input_index[x], self.label_index[r]))
        prompt = np.array(rows, dtype=np.intp).reshape(-1, 2)
        self._check_allowed(prompt)
        return prompt

    def _check_allowed(self, prompt: np.ndarray) -> None:
        xs, rs = prompt.T
        no_input = np.isneginf(self.log_input[self.target, xs])
        no_label = np.isneginf(self.log_label[self.target, xs, rs])
        ruled_out = no_input | no_label | np.isneginf(self.log_delimiter[self.target])
        if not ruled_out.any():
            return
        t = int(ruled_out.argmax())
        x, r = self.inputs[xs[t]], self.labels[rs[t]]
        what = f"the label {r!r} after {x!r}" if no_label[t] else "the delimiter"
        raise PelicanError(
            f"Example {t + 1}: the target {self.latents[self.target]!r} rules it out, as it gives "
            f"probability 0 to {f'the input {x!r}' if no_input[t] else what}."
        )

    def decode(self, prompt: np.ndarray) -> list[Example]:
        """The examples of an encoded prompt, by name."""
        return [(self.inputs[x], self.labels[r]) for x, r in prompt]

    def sample(self, rng: np.random.Generator, prompts: int, examples: int) -> np.ndarray:
        """Encoded prompts whose inputs and labels the target draws: [prompt, example, 2]."""
        joint = np.exp(self.log_input[self.target, :, None] + self.log_label[self.target])
        drawn = rng.choice(joint.size, size=(prompts, examples), p=joint.ravel() / joint.sum())
        return np.stack(np.unravel_index(drawn, joint.shape), axis=-1)

    def given_target(self) -> Self:
        """The same world for someone who has been told z*."""
        return replace(self, log_prior=log(np.arange(len(self.latents)) == self.target))

    def given_format(self, verbalizers: Sequence[str], examples: int) -> Self:
        """The world conditioned on K: each of so many inputs is followed by a verbalizer and d.

        K is evidence like any other. It moves the prior towards the latents that favour this
        format, and each latent's inputs towards those that it labels at once.
        """
        log_label = self.log_label + log([r in verbalizers for r in self.labels])
        log_input = self.log_input + log_sum(log_label, axis=-1)
        in_format = log_sum(log_input, axis=-1) + self.log_delimiter
        return replace(
            self,
            log_prior=normalised(self.log_prior + examples * in_format),
            log_input=normalised(log_input),
            log_label=normalised(log_label),
            log_delimiter=np.zeros(len(self.latents)),
        )

    def right_or_wrong(self) -> Self:
        """The world of someone who is told only whether the target allows each output."""
        allowed = np.isfinite(self.log_label[self.target])
        merged = [log_sum(self.log_label + log(kind), axis=-1) for kind in (allowed, ~allowed)]
        return replace(self, labels=("right", "wrong"), log_label=np.stack(merged, axis=-1))
