"""Write expressions as training text, and turn text into tokens."""

import itertools
from collections.abc import Iterable
from random import Random
from typing import Literal

import numpy as np

from pelican_lib.arithmetic.equations import (
    OPERATORS,
    Expression,
    merge,
    merge_any,
    single_step,
    work_out,
)
from pelican_lib.arithmetic.settings import TaskSettings

Corpus = Literal["multi-step", "single-step", "coverage", "merge-any"]
Objective = Literal["results", "every-token", "operands", "signs"]


def write_corpus(
    corpus: Corpus, expressions: list[Expression], task: TaskSettings, seed: int
) -> list[str]:
    """A text for each expression. ``coverage`` is ``single-step`` and then the lone equations."""
    rng = Random(f"steps {seed}")
    if corpus in ("multi-step", "merge-any"):
        join = merge if corpus == "multi-step" else merge_any
        return [join(work_out(e, task.modulus, rng), task.p_merge, rng) for e in expressions]
    if corpus == "coverage":
        expressions = expressions + lone_pairs(task, round(task.lone_share * len(expressions)))
    return [single_step(expression, task.modulus) for expression in expressions]


def lone_pairs(task: TaskSettings, count: int) -> list[Expression]:
    """About ``count`` two-number expressions: the tables whole, as many times as it takes."""
    pairs = itertools.product(range(task.modulus), repeat=2)
    tables = [Expression(pair, operator) for pair in pairs for operator in task.operators]
    return tables * max(1, round(count / len(tables)))


def vocabulary(modulus: int) -> dict[str, int]:
    """Each word's token. A number is its own."""
    words = [*map(str, range(modulus)), *OPERATORS, "=", "."]
    return {word: token for token, word in enumerate(words)}


def encode(texts: Iterable[str], modulus: int) -> list[list[int]]:
    """The tokens of each text."""
    tokens = vocabulary(modulus)
    return [[tokens[word] for word in text.split()] for text in texts]


def loss_mask(tokens: np.ndarray, modulus: int, objective: Objective) -> np.ndarray | None:
    """Which tokens the model learns to predict. ``None`` is all of them."""
    result = np.roll(tokens == vocabulary(modulus)["="], 1)
    operand = (tokens < modulus) & ~result
    return {
        "every-token": None,
        "results": result,
        "operands": result | operand,
        "signs": ~operand,
    }[objective]


def pair_counts(texts: Iterable[str], modulus: int) -> np.ndarray:
    """How often ``a operator b`` is written, indexed by operator, a and b."""
    tokens = np.fromiter(itertools.chain.from_iterable(encode(texts, modulus)), dtype=int)
    at = np.flatnonzero((tokens >= modulus) & (tokens < modulus + len(OPERATORS)))
    counts = np.zeros((len(OPERATORS), modulus, modulus), dtype=int)
    np.add.at(counts, (tokens[at] - modulus, tokens[at - 1], tokens[at + 1]), 1)
    return counts
