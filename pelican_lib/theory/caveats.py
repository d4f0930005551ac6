"""Five statements that need care, each evaluated as it is printed and as it is repaired."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pelican_lib.theory.expectation import every_prompt
from pelican_lib.theory.identity import split
from pelican_lib.theory.reader import read
from pelican_lib.theory.reasoning import Writer
from pelican_lib.theory.world import Example, World, log, log_sum, normalised

ROUNDING = 1e-9


class Inequality(NamedTuple):
    """The statement ``left`` ≤ ``right``. ``proved`` is whether the book proves it."""

    statement: str
    proved: bool
    left: float
    right: float

    @property
    def holds(self) -> bool:
        """Whether the numbers bear it out."""
        return self.left <= self.right + ROUNDING


def loss_among(
    world: World, examples: Sequence[Example], wanted: Sequence[Sequence[str]]
) -> np.ndarray:
    """At each example, −log P(the output is one of those wanted there | x, S)."""
    return -np.array(
        [
            log_sum(np.array([reader.log_label(x, r) for r in outputs]))
            for reader, (x, _), outputs in zip(
                read(world, examples[:-1]), examples, wanted, strict=True
            )
        ]
    )


def second_term(
    world: World, examples: Sequence[Example], verbalizers: Sequence[str]
) -> list[Inequality]:
    """Mean losses against the bound, with the label term left out and with it accounted for."""
    count, prompt = len(examples), world.encode(examples)
    terms = split(world, prompt)
    loss = -terms.log_likelihood[-1] / count
    without = -(terms.prior_term + terms.input_term)[-1] / count
    renormalised = loss - loss_among(world, examples, [verbalizers] * count).mean()
    given = split(world.given_format(verbalizers, count), prompt)
    return [
        Inequality("loss ≤ bound without the second term", False, loss, without),
        Inequality("loss among the verbalizers ≤ the same", False, renormalised, without),
        Inequality("loss ≤ bound with the second term", True, loss, -terms.bound[-1] / count),
        Inequality(
            "loss given K ≤ bound without it, from P(z* | K)",
            True,
            -given.log_likelihood[-1] / count,
            -(given.prior_term + given.input_term)[-1] / count,
        ),
    ]


def third_term(world: World, inputs: Mapping[str, float], examples: int) -> list[Inequality]:
    """Expectations per example when the inputs come from D, and the labels from the target."""
    log_d = normalised(log([inputs.get(x, 0) for x in world.inputs]))
    author = replace(world, log_input=np.broadcast_to(log_d, world.log_input.shape))
    prompts, chances = every_prompt(author, examples)
    terms = split(world, prompts)
    loss, prior, label, term = (
        float(chances @ values[:, -1]) / examples
        for values in (-terms.log_likelihood, terms.prior_term, terms.label_term, terms.input_term)
    )
    used = np.isfinite(log_d)
    shift = float(np.exp(log_d[used]) @ (log_d[used] - world.log_input[world.target, used]))
    return [
        Inequality("0 ≤ third term", False, 0.0, term),
        Inequality("loss ≤ bound of Eq. 2", False, loss, -prior - label),
        Inequality("−KL(D ‖ P(x | z*)) ≤ third term", True, -shift, term),
        Inequality("loss ≤ bound of Eq. 2 + KL(D ‖ P(x | z*))", True, loss, shift - prior - label),
    ]


def accuracy_curves(world: World, examples: int) -> dict[str, np.ndarray]:
    """For T = 1, 2, ...: the accuracy at T, the geometric mean up to T, and exp(c/T).

    The reader answers with its likeliest label, and a tie counts as a mistake.
    """
    prompts, chances = every_prompt(world, examples)
    right = [
        [
            all(
                reader.log_label(x, r) > reader.log_label(x, other)
                for other in world.labels
                if other != r
            )
            for reader, (x, r) in zip(read(world, prompt[:-1]), prompt, strict=True)
        ]
        for prompt in map(world.decode, prompts)
    ]
    lengths = np.arange(1, examples + 1)
    return {
        "accuracy": chances @ np.array(right),
        "geometric_mean": np.exp(chances @ split(world, prompts).log_likelihood[:, 1:] / lengths),
        "trend": np.exp(world.log_prior[world.target] / lengths),
    }


def accuracy_trend(world: World, examples: int) -> list[Inequality]:
    """exp(c/T), with c = log P(z*), at the T where accuracy falls furthest below it."""
    curves = accuracy_curves(world, examples)
    worst = int(np.argmax(curves["trend"] - curves["accuracy"]))
    trend, where = curves["trend"][worst], f"T = {worst + 1}"
    return [
        Inequality(f"exp(c/T) ≤ accuracy at {where}", False, trend, curves["accuracy"][worst]),
        Inequality(
            f"exp(c/T) ≤ geometric mean up to {where}", True, trend, curves["geometric_mean"][worst]
        ),
        Inequality(
            f"mistakes in {examples} examples ≤ log₂(1 / P(z*))",
            True,
            float(np.sum(1 - curves["accuracy"])),
            -world.log_prior[world.target] / math.log(2),
        ),
    ]


def right_outputs(world: World, examples: Sequence[Example]) -> list[list[str]]:
    """R_t: the outputs that the target allows for each example's input."""
    allowed = np.isfinite(world.log_label[world.target])
    return [
        [r for r, fits in zip(world.labels, allowed[world.input_index[x]], strict=True) if fits]
        for x, _ in examples
    ]


def generation(world: World, examples: Sequence[Example]) -> list[Inequality]:
    """Theorem C.1's mean loss on the set of right outputs, for two kinds of history."""
    count, merged = len(examples), world.right_or_wrong()
    event = split(merged, merged.encode((x, "right") for x, _ in examples))
    seen = split(world, world.encode(examples))
    loss = float(loss_among(world, examples, right_outputs(world, examples)).mean())
    printed = -(seen.prior_term + event.label_term + seen.input_term)[-1] / count
    return [
        Inequality(
            "told only that all were right: loss ≤ Eq. 4",
            True,
            -event.log_likelihood[-1] / count,
            -event.bound[-1] / count,
        ),
        Inequality("shown the outputs: loss ≤ Eq. 4", False, loss, printed),
        Inequality(
            "shown the outputs: loss ≤ Eq. 4 with them in the second term",
            True,
            loss,
            -seen.bound[-1] / count,
        ),
    ]


def description_length(writer: Writer, goal: str) -> list[Inequality]:
    """Two lower bounds on the log-probability that the goal is written with no step before it."""
    steps, p_min = writer.shortest_proof(goal), writer.p_min()
    direct = math.log(writer.direct_probability(goal))
    printed = p_min * math.log(steps) + writer.p_drop * math.log(steps)
    repaired = steps * math.log(p_min * writer.p_drop)
    return [
        Inequality(f"p_min log ℓ + p_drop log ℓ ≤ log P, at ℓ = {steps}", False, printed, direct),
        Inequality(f"ℓ log(p_min p_drop) ≤ log P, at ℓ = {steps}", True, repaired, direct),
    ]
