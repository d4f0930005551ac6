"""The estimator against SciPy, on made-up trials."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pelican_lib.studies.estimates import accuracy, each_seed, lead, lead_and_pairing

PROMPTS = 50  # so many that the allowance for unseen problems is narrower than any interval here


def trials(grid, first_unit=0, first_seed=0, own_units=False):
    """A unit for each row of the grid, and a seed for each column."""
    unit, seed, prompt = np.indices((*grid.shape, PROMPTS)).reshape(3, -1)
    credit = grid[unit, seed]
    unit = unit + first_unit + 1000 * (seed + first_seed) * own_units
    return pd.DataFrame(
        {"unit": unit, "problem": PROMPTS * unit + prompt, "replicate": seed + first_seed}
    ).assign(credit=credit)


def flips(right, count, first=0):
    return pd.DataFrame({"problem": np.arange(count) + first, "credit": np.arange(count) < right})


def grids(*shapes):
    rng = np.random.default_rng(0)
    return [rng.uniform(0.3, 0.8, shape) for shape in shapes]


def assert_interval(found, test):
    assert (found.low / 100, found.high / 100) == pytest.approx(tuple(test.confidence_interval()))


@pytest.mark.parametrize(("right", "count"), [(0, 20), (81, 263), (20, 20)])
def test_one_models_independent_answers_have_wilsons_interval(right, count):
    found = accuracy(flips(right, count))
    wilson = stats.binomtest(right, count).proportion_ci(method="wilson")
    expected = (100 * right / count, 100 * wilson.low, 100 * wilson.high, count)
    assert (found.value, found.low, found.high, found.n) == pytest.approx(expected)


def test_one_seed_has_students_interval_over_its_units_and_is_paired_in_them():
    a, b = grids((9, 1), (9, 1))
    assert_interval(accuracy(trials(a)), stats.ttest_1samp(a[:, 0], 0))
    assert_interval(lead(trials(a), trials(b, first_seed=7)), stats.ttest_rel(a[:, 0], b[:, 0]))


def test_seeds_with_units_of_their_own_have_students_interval_over_seeds():
    (a,) = grids((4, 5))
    rows = trials(a, own_units=True)
    assert_interval(accuracy(rows), stats.ttest_1samp(a.mean(axis=0), 0))
    assert each_seed(rows) == pytest.approx(100 * a.mean(axis=0))


def test_seeds_that_disagree_on_the_same_units_widen_the_interval():
    seeds = [0.55, 0.6, 0.65]
    assert_interval(accuracy(trials(np.tile(seeds, (9, 1)))), stats.ttest_1samp(seeds, 0))


def test_the_same_seeds_are_paired():
    a, b = grids((4, 5), (4, 5))
    found, paired = lead_and_pairing(trials(a, own_units=True), trials(b, own_units=True))
    assert paired
    assert_interval(found, stats.ttest_rel(a.mean(axis=0), b.mean(axis=0)))


def test_other_seeds_all_count_and_have_welchs_interval():
    a, b = grids((4, 5), (4, 3))
    found, paired = lead_and_pairing(trials(a, own_units=True), trials(b, own_units=True))
    assert not paired
    assert_interval(found, stats.ttest_ind(a.mean(axis=0), b.mean(axis=0), equal_var=False))


def test_single_seeds_with_other_units_are_a_little_wider_than_welchs():
    a, b = grids((9, 1), (12, 1))
    found = lead(trials(a), trials(b, first_unit=100))
    welch = stats.ttest_ind(100 * a[:, 0], 100 * b[:, 0], equal_var=False).confidence_interval()
    assert found.value == pytest.approx(np.mean(welch))
    assert 1 < (found.high - found.low) / (welch.high - welch.low) < 1.1


def test_answers_to_other_problems_differ_by_newcombes_interval():
    found = lead(flips(56, 70), flips(48, 80, first=100))  # example (a) of Newcombe (1998)
    assert (found.low, found.high) == pytest.approx((5.24, 33.39), abs=0.01)


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_lead_covers_the_problems_that_both_sides_met(seeds):
    a, b = grids((10, seeds), (6, seeds))
    whole, part, other = (trials(grid, own_units=True) for grid in (a, a[:6], b))
    assert lead(whole, other) == lead(part, other)
    assert lead(whole, other).value == pytest.approx(100 * (a[:6] - b).mean())


def test_two_methods_that_always_agree_may_still_differ_a_little():
    found = lead(flips(30, 50), flips(30, 50))
    bound = 100 * stats.binomtest(0, 50).proportion_ci(method="wilson").high
    assert (found.low, found.value, found.high) == pytest.approx((-bound, 0, bound))


def test_each_stratum_counts_equally():
    parts = [flips(9, 10).assign(stratum="small"), flips(500, 1000, 10).assign(stratum="large")]
    assert accuracy(pd.concat(parts)).value == pytest.approx(70)


def test_a_baseline_is_a_column_and_problems_that_lack_it_are_left_out():
    rows = flips(60, 100).assign(rule=[1.0] * 20 + [0.0] * 60 + [np.nan] * 20)
    assert (accuracy(rows, "rule").value, accuracy(rows, "rule").n) == (25, 80)
    expected = stats.ttest_rel(rows["credit"][:80].astype(float), rows["rule"][:80])
    assert_interval(lead(rows, rows, rival="rule"), expected)


def test_no_trials_give_no_interval():
    nothing = trials(np.zeros((0, 0)))
    assert accuracy(nothing).n == 0 and np.isnan(lead(nothing, flips(5, 10)).value)
