import itertools

import numpy as np
import pytest
from scipy import stats

from pelican_lib.studies import intervals
from pelican_lib.studies.intervals import Estimate
from pelican_lib.studies.rules import Alike, Beats, Happens, LearnsMoreOften, Reaches, decide

TRIALS = 1000
RULES = [Beats(), Beats(25.6), Reaches(91.7), Reaches(2.5, lower=True), Alike()]


def found(value, low, high):
    return Estimate(value, low, high, 100)


@pytest.mark.parametrize(
    ("rule", "estimate", "holds"),
    [
        (Beats(25.6), found(12, 1, 23), True),
        (Beats(25.6), found(3, 1, 5.2), True),
        (Beats(25.6), found(3, 1, 5.1), False),
        (Beats(25.6), found(0, -5, 5), False),
        (Beats(25.6), found(12, 0, 24), None),
        (Beats(), found(14, -25, 50), None),
        (Beats(), found(0, -4, 4), None),
        (Beats(), found(0, -1.9, 1.9), False),
        (Beats(), found(1.1, 0.1, 2.1), True),
        (Reaches(91.7), found(50, 0, 100), None),
        (Reaches(91.7), found(89, 87, 91), True),
        (Reaches(91.7), found(80, 74, 86), False),
        (Reaches(2.5, lower=True), found(3, 1, 7), True),
        (Reaches(2.5, lower=True), found(30, 20, 40), False),
        (Alike(), found(1, -3, 4.9), True),
        (Alike(), found(1, -6, 8), None),
        (Alike(), found(-9, -12, -6), False),
    ],
)
def test_the_rule_by_hand(rule, estimate, holds):
    assert decide(rule, estimate).holds is holds


@pytest.mark.parametrize(
    ("rule", "estimate", "words"),
    [
        (Beats(25), found(10, 6, 14), "smaller than the paper's"),
        (Beats(25), found(22, 18, 26), "like the paper's"),
        (Beats(25), found(30, 26, 34), "larger than the paper's"),
        (Beats(25), found(3, 2, 4), "real but far smaller: below 5"),
        (Reaches(50), found(60, 56, 64), "Ours is higher"),
        (Reaches(50), found(58, 54, 62), "lies above 45"),
    ],
)
def test_the_reason_sets_our_size_beside_the_papers(rule, estimate, words):
    assert words in decide(rule, estimate).reason


def seeds(learnt, count):
    """A seed that failed may be ahead too, but not beyond its interval."""
    return [found(9, 1, 17)] * learnt + [found(7, -1, 15)] * (count - learnt)


@pytest.mark.parametrize(
    ("times", "count", "holds"),
    [(2, 3, True), (2, 20, True), (1, 3, None), (1, 20, None), (0, 4, None), (0, 5, False)],
)
def test_something_happens_in_two_seeds_or_in_none_of_five(times, count, holds):
    decision = Happens().decide_each(seeds(times, count))
    assert decision.holds is holds and f"{times} of {count} seeds" in decision.reason


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        ((3, 3), (0, 3), None),  # one way in 20
        ((4, 4), (0, 4), True),  # one in 70
        ((5, 5), (0, 3), True),  # one in 56
        ((5, 5), (1, 5), True),  # 6 in 252
        ((4, 5), (1, 5), None),  # 26 in 252
        ((0, 4), (4, 4), False),
    ],
)
def test_counted_seeds_by_hand(first, second, holds):
    assert LearnsMoreOften().decide_each(seeds(*first), seeds(*second)).holds is holds


def over_seeds(rng, truth, noise):
    return intervals.mean(truth + noise * rng.standard_normal(3))


def over_seeds_and_tasks(rng, truth, noise):
    parts = (rng.standard_normal(shape) for shape in [(3, 1), (1, 24), (3, 24)])
    return intervals.crossed_mean([truth + noise * sum(parts)])


@pytest.mark.parametrize("design", [over_seeds, over_seeds_and_tasks])
@pytest.mark.parametrize("noise", [0.5, 20])
@pytest.mark.parametrize(
    ("rule", "truth", "wrong"),
    [
        (Beats(), 0, {True}),
        (Beats(), 2, {False}),
        (Beats(25.6), 0, {True}),
        (Beats(25.6), 5.12, {False}),
        (Reaches(91.7), 86.7, {True}),
        (Reaches(91.7), 86.7, {False}),
        (Alike(), 5, {True}),
        (Alike(), -5, {False}),
    ],
)
def test_at_the_threshold_it_is_wrong_at_most_one_time_in_twenty(design, noise, rule, truth, wrong):
    rng = np.random.default_rng(0)
    errors = sum(decide(rule, design(rng, truth, noise)).holds in wrong for _ in range(TRIALS))
    assert errors <= TRIALS / 20


def test_what_never_happens_is_seldom_said_to():
    rng, errors = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        leads = [intervals.crossed_mean([rng.standard_normal((24, 1))]) for _ in range(5)]
        errors += Happens().decide_each(leads).holds is True
    assert errors <= TRIALS / 20


@pytest.mark.parametrize("count", [4, 8])
def test_sides_that_learn_equally_often_are_told_apart_at_most_one_time_in_twenty(count):
    decided = [
        counts
        for counts in itertools.product(range(count + 1), repeat=2)
        if LearnsMoreOften().decide_each(*(seeds(n, count) for n in counts)).holds is not None
    ]
    for chance in (0.1, 0.3, 0.5, 0.9):
        assert 0 < stats.binom.pmf(decided, count, chance).prod(axis=1).sum() <= 0.05


def test_a_clear_effect_is_found():
    rng = np.random.default_rng(0)
    assert all(decide(Beats(), over_seeds(rng, 30, 1)).holds for _ in range(100))


@pytest.mark.parametrize("rule", RULES)
def test_with_no_data_it_never_decides(rule):
    nothing = [intervals.mean([]), intervals.proportion([]), intervals.mean([99.0])]
    nothing += [intervals.mean([0.0, 1.0], ["one seed"] * 2), Estimate(100, 100, 100, 0)]
    assert {decide(rule, estimate).holds for estimate in nothing} == {None}


@pytest.mark.parametrize("rule", RULES)
def test_more_noise_can_only_undecide(rule):
    for value in np.linspace(-20, 100, 61):
        if isinstance(rule, Beats) and 0 < value <= rule.least:
            continue  # such a lead is both real and too small, so neither verdict is wrong
        sharp = decide(rule, found(value, value - 0.01, value + 0.01)).holds
        for half in (1, 5, 30):
            assert decide(rule, found(value, value - half, value + half)).holds in (sharp, None)
