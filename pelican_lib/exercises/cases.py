"""Each exercise's arguments, with their right results. A function has its exercise's name."""

import itertools
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import numpy as np
from scipy import special, stats

from pelican_lib.arithmetic import corpora, equations
from pelican_lib.calcutec.logic import forward_chain
from pelican_lib.calcutec.world import sample_rules
from pelican_lib.markup import tagged
from pelican_lib.markup.scan_grammar import PHRASES, Command
from pelican_lib.markup.sums import Sum, draw_sum
from pelican_lib.markup.variants import Variant
from pelican_lib.theory import logic, restaurant

Cases = Iterator[tuple[tuple[Any, ...], Any]]
EXERCISES: dict[str, Callable[[], Cases]] = {}


def _exercise(cases: Callable[[], Cases]) -> Callable[[], Cases]:
    EXERCISES[cases.__name__.lstrip("_")] = cases
    return cases


@_exercise
def _entails() -> Cases:
    english = restaurant.language()
    sentences = [*list(restaurant.REVIEWS)[:4], *itertools.chain(*restaurant.ASPECTS)]
    for first, second in itertools.product(map(english.meaning, sentences), repeat=2):
        related = logic.relation(english.knowledge, first, second)
        yield (english.knowledge, first, second), related == "entailment"


@_exercise
def _strike_out() -> Cases:
    yield ([0.25] * 4, [True, False, True, False]), [0.5, 0, 0.5, 0]
    yield ([0.5, 0.3, 0.2], [False, True, True]), [0, 0.6, 0.4]
    yield ([0.9, 0.1], [True, True]), [0.9, 0.1]


@_exercise
def _total_loss() -> Cases:
    """By the chain rule it is minus the logarithm of all the labels' joint probability."""
    yield ([1 / 8, 7 / 8], [[1.0, 0.0]]), np.log(8)
    rng = np.random.default_rng(0)
    for examples in range(2, 8):
        prior, chances = rng.dirichlet(np.ones(3)), rng.uniform(0.1, 1, (examples, 3)).round(2)
        yield (prior.tolist(), chances.tolist()), -np.log(prior @ chances.prod(axis=0))


@_exercise
def _drift() -> Cases:
    for share in (0, 0.1, 0.5, 0.658, 1):
        yield (share,), np.log(18) - share * np.log(81)


@_exercise
def _entailed() -> Cases:
    rng = np.random.default_rng(0)
    for _ in range(30):
        rules, premises = sample_rules(9, 2, rng), set(rng.choice(9, 3, replace=False).tolist())
        plain = [(tuple(rule.antecedents), rule.consequent) for rule in rules]
        yield (plain, premises), set(forward_chain(rules, premises)[0])


@_exercise
def _merged() -> Cases:
    yield ("x1 x2 -> x4", "x4 x3 -> x5"), "x1 x2 x3 -> x5"
    yield ("x7 x9 -> x2", "x8 x2 -> x1"), "x7 x9 x8 -> x1"
    yield ("x1 x2 -> x4", "x4 x1 -> x6"), "x1 x2 -> x6"


@_exercise
def _visible() -> Cases:
    for length, window in ((3, 1), (4, 2), (5, 8), (12, 8)):
        yield (length, window), np.tri(length, dtype=bool) & ~np.tri(length, k=-window, dtype=bool)


@_exercise
def _loss_of_counting() -> Cases:
    for tokens in ([0, 1, 0, 1], [3, 3, 3], [0, 0, 0, 2, 5, 5]):
        yield (tokens,), stats.entropy(np.bincount(tokens))


@_exercise
def _by_overlap() -> Cases:
    yield ("x1 x2 x3 -> r1 ; x4 x5 x6 -> r2 ; x1 x2 x6 ->",), "r1"
    yield ("x1 x2 x3 -> r1 ; x4 x5 x6 -> r2 ; x5 x11 x12 ->",), "r2"
    yield ("x1 x2 x3 -> r2 ; x4 x8 x6 -> r1 ; x7 x4 x6 -> r1 ; x1 x2 x4 ->",), "tie"
    yield ("x1 x2 x3 -> r2 ; x4 x8 x9 -> r1 ; x7 x4 x9 -> r1 ; x1 x4 x6 ->",), "r1"


@_exercise
def _flipped() -> Cases:
    yield ("x1 -> r1 ; x2 -> r2 ; x3 ->",), "x1 -> r2 ; x2 -> r1 ; x3 ->"
    yield ("x4 x2 -> r2 , r2 x1 -> x3 ; x1 ->",), "x4 x2 -> r1 , r1 x1 -> x3 ; x1 ->"


@_exercise
def _unsettled() -> Cases:
    document = "x1 -> r1 , r1 -> r2 ; x2 -> r1 ; x3 -> r2"
    yield (document, [False, False, False]), document
    yield (document, [True, False, True]), "x1 -> r2 , r2 -> r1 ; x2 -> r1 ; x3 -> r1"


@_exercise
def _is_result() -> Cases:
    for text in ("2 + 3 = 5 .", "3 * 4 = 12 . 2 + 12 = 14 .", "1 * 1 + 1 = 2 . 2 + 2 = 4 ."):
        tokens = np.array(corpora.encode([text], 16)[0])
        yield (text.split(),), np.asarray(corpora.loss_mask(tokens, 16, "results")).tolist()


@_exercise
def _ever_whole() -> Cases:
    for operators in map("".join, itertools.product("+*", repeat=4)):
        yield (operators,), equations.can_merge_fully(operators)


@_exercise
def _calibrated() -> Cases:
    for odds, empty in (
        ([0.6, 0.4], [0.8, 0.2]),
        ([0.02, 0.01], [0.1, 0.1]),
        ([0.3] * 3, [1, 2, 3]),
    ):
        yield (odds, empty), special.softmax(np.log(odds) - np.log(empty)).round(9).tolist()


@_exercise
def _always_he() -> Cases:
    for negative in (0.7, 0.5, 0.1):
        yield (negative,), [negative, round(1 - negative, 9), 0.5]


@_exercise
def _counted() -> Cases:
    for phrase in list(PHRASES.values())[::7]:
        written = tagged.write_command(Command((phrase,)), Variant.MARKUP_ONLY).completion
        yield (" ".join(phrase.unit), phrase.count), " ".join(written[1:-1])


@_exercise
def _lettered() -> Cases:
    for number in (7, 1853, 90210, 31415926535897):
        written = tagged.write_sum(Sum(number, 0), Variant.MARKUP_ONLY).completion
        yield (number,), " ".join(written[1:-1])


@_exercise
def _first_slip() -> Cases:
    rng = Random(0)
    for digits in range(1, 13):
        problem = draw_sum(digits, 1, rng)
        steps = [[column.digit, column.carry] for column in problem.columns]
        if (wrong := rng.randrange(-1, digits)) >= 0:
            steps[wrong][rng.randrange(2)] ^= 1
        yield (problem.first, problem.second, [*map(tuple, steps)]), wrong


@_exercise
def _slip_rate() -> Cases:
    for rate, digits in ((0.5, 1), (0.1, 2), (0.036, 14), (0.001, 100)):
        yield (stats.binom.pmf(0, digits, rate).item(), digits), rate


@_exercise
def _nodes() -> Cases:
    yield ([[1, 2, 3], [1, 2, 4]],), 4
    yield ([[1, 2], [2, 1], [1]],), 4
    yield ([[1, 2, 3, 4, query, label] for query in (5, 6) for label in (8, 9)],), 10


@_exercise
def _ascending() -> Cases:
    yield ([(4, "c"), (5, "a"), (6, "b")], True), "5 a 6 b 4 c"
    yield ([(4, "c"), (5, "a"), (6, "b")], False), "a b c"
    yield ([(0, "b"), (1, "a"), (2, "b")], True), "1 a 0 b 2 b"
