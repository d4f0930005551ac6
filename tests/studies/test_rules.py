import numpy as np
import pytest
from scipy import stats

from pelican_lib.studies import intervals
from pelican_lib.reporting.findings import Evidence, Finding, judge, verdict_on
from pelican_lib.studies.intervals import Estimate
from pelican_lib.studies.rules import Alike, Beats, Decision, Reaches, decide

TRIALS = 2000
RULES = [Beats(), Beats(25.6), Reaches(91.7), Reaches(2.5, lower=True), Alike()]


def found(value, low, high):
    return Estimate(value, low, high, 100)


@pytest.mark.parametrize(
    ("rule", "estimate", "holds"),
    [
        (Beats(25.6), found(13, 1, 25), True),
        (Beats(25.6), found(4.2, 2.7, 5.7), False),
        (Beats(25.6), found(12, 1, 23), None),
        (Beats(), found(14, -25, 50), None),
        (Beats(), found(0, -4, 4), False),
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
        (Beats(25.6), 12.8, {False}),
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
        sharp = decide(rule, found(value, value - 0.01, value + 0.01)).holds
        for half in (1, 5, 30):
            assert decide(rule, found(value, value - half, value + half)).holds in (sharp, None)


def test_one_column_gives_students_interval():
    values = np.array([3.0, 9.0, 4.0, 8.5])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    estimate = intervals.mean(values)
    assert (estimate.low, estimate.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimate", "about", "verdict", "words"),
    [
        (found(30, 20, 40), {"seeds": 3}, "reproduced at smaller scale", "above 0"),
        (found(30, 20, 40), {"scale": "paper"}, "reproduced", "above 0"),
        (found(30, 20, 40), {"scale": "rescored"}, "rescored", "above 0"),
        (found(30, 20, 40), {"seeds": 2}, "inconclusive", "2 training seeds"),
        (found(0, -1, 1), {"obstacle": "At the floor"}, "inconclusive", "floor"),
        (found(2, 1, 3), {}, "not reproduced", "a smaller effect"),
        (found(0, -1, 1), {}, "not reproduced", "stand-in"),
        (1.0, {"decision": Decision(False, "No"), "corrected": True}, "corrected", "No"),
    ],
)
def test_a_verdict_and_its_reason(estimate, about, verdict, words):
    given, reason = verdict_on(Beats(), Evidence(estimate, [], "", **about))
    assert given == verdict and words in reason


def test_a_finding_without_records_is_not_run():
    row = judge(
        Finding("x", "A beats B.", "lead", None, Beats(), lambda: None), "Us", "pelican run"
    )
    assert (row.verdict, row.command, row.value) == ("not run", "pelican run", None)
