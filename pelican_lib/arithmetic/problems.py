"""Draw the expressions of training and of the two tests."""

import itertools
import math
from dataclasses import dataclass
from random import Random

from pelican_lib.arithmetic.equations import Expression
from pelican_lib.arithmetic.settings import TaskSettings


@dataclass(frozen=True)
class Problems:
    """The expressions of one run. Every corpus is written from the same ``training`` ones."""

    training: list[Expression]
    validation: list[Expression]
    seen: list[Expression]
    unseen: list[Expression]


def draw_problems(task: TaskSettings, seed: int) -> Problems:
    """Draw each part from a random stream of its own, so that their sizes don't interact."""
    return Problems(
        draw_seen(task, task.examples, Random(f"training {seed}")),
        draw_seen(task, task.test_examples, Random(f"validation {seed}")),
        draw_seen(task, task.test_examples, Random(f"seen {seed}")),
        draw_unseen(task, Random(f"unseen {seed}")),
    )


def draw_seen(task: TaskSettings, count: int, rng: Random) -> list[Expression]:
    """Expressions whose numbers all come from the lower range, or all from the upper one."""
    ranges = [range(first, last + 1) for first, last in (task.low_range, task.high_range)]
    return [
        Expression(
            tuple(rng.choices(rng.choice(ranges), k=task.numbers)),
            "".join(rng.choices(task.operators, k=task.numbers - 1)),
        )
        for _ in range(count)
    ]


def unseen_choices(task: TaskSettings) -> list[range]:
    """Each position's numbers: in turn, those of the lower range alone and of the upper alone."""
    (low, low_end), (high, high_end) = task.low_range, task.high_range
    only = range(low, min(low_end + 1, high)), range(max(high, low_end + 1), high_end + 1)
    return [only[position % 2] for position in range(task.numbers)]


def draw_unseen(task: TaskSettings, rng: Random) -> list[Expression]:
    """Every tuple of alternating numbers, with as many patterns as ``test_examples`` allows.

    In the paper's task that is one pattern each. Too many tuples are sampled.
    """
    choices = unseen_choices(task)
    if math.prod(map(len, choices)) <= task.test_examples:
        tuples = list(itertools.product(*choices))
    else:
        tuples = [tuple(map(rng.choice, choices)) for _ in range(task.test_examples)]
    patterns = ["".join(p) for p in itertools.product(task.operators, repeat=task.numbers - 1)]
    each = min(task.test_examples // len(tuples), len(patterns))
    return [Expression(numbers, p) for numbers in tuples for p in rng.sample(patterns, each)]
