import math

import numpy as np
import pytest
from scipy import stats

from pelican_lib.studies import intervals
from pelican_lib.studies.intervals import Estimate, crossed_mean, mean, proportion


def test_wilson_s_interval_matches_newcombe_s_example():
    estimate = proportion([True] * 81 + [False] * 182)  # Newcombe (1998), table II
    assert (estimate.low, estimate.high) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_a_cluster_counts_once():
    estimate = mean([1, 1, 1, 1, 2, 3], clusters=list("aaaabc"))
    assert (estimate.value, estimate.n) == (2, 6)
    assert estimate.high - 2 == pytest.approx(4.302653 / math.sqrt(3))


def test_one_cluster_gives_no_interval():
    lead = mean([5, 6, 7], clusters=[0, 0, 0])
    assert (str(lead), lead.low, lead.high) == ("6.0", -math.inf, math.inf)


def test_a_clustered_mean_covers_the_truth_where_a_pooled_one_does_not():
    rng, clusters = np.random.default_rng(0), np.repeat(range(5), 100)
    samples = [rng.random(500) < rng.uniform(0.4, 0.8, 5)[clusters] for _ in range(200)]
    covered = [
        np.mean([e.low <= 0.6 <= e.high for e in (mean(sample, given) for sample in samples)])
        for given in (clusters, None)
    ]
    assert covered[0] > 0.9 > 0.7 > covered[1]


def test_clusters_that_agree_keep_an_interval():
    found = intervals.allow_for_unseen(mean([True] * 20, [0, 1] * 10), lowest=0)
    assert found.low == pytest.approx(20 / (20 + 1.959964**2))


@pytest.mark.parametrize(("by_draw", "by_sentence"), [(1, 0), (0, 1), (0.3, 1), (0, 0)])
def test_a_crossed_interval_covers_the_truth_whichever_factor_matters(by_draw, by_sentence):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        grid = rng.normal(0, by_draw, (5, 1)) + rng.normal(0, by_sentence, (1, 40))
        grid += rng.normal(0, 1, (5, 40))
        both_ways = crossed_mean([grid]), crossed_mean([grid.T])
        covered.append([found.low <= 0 <= found.high for found in both_ways])
    assert all(0.925 <= share <= 0.99 for share in np.mean(covered, axis=0))


def test_with_one_source_of_noise_the_interval_is_students():
    values = np.array([0.5, 0.7, 0.6, 0.9, 0.4])
    expected = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    grids = values[None, :], np.tile(values[:, None], 8), np.tile(values, (3, 1))
    for found in (mean(values), *(crossed_mean([grid]) for grid in grids)):
        assert (found.low, found.high) == pytest.approx(expected)


def test_two_proportions_differ_by_newcombes_interval():
    """Example (a) of Newcombe (1998), method 10."""
    first, second = (intervals.proportion(np.arange(n) < k) for k, n in ((56, 70), (48, 80)))
    found = intervals.unpaired(first, second)
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_a_bound_that_rounds_to_zero_has_no_minus():
    found = Estimate(80.2, -0.002, 100, 3)
    assert (str(found), f"{found:+.0f}") == ("80.2 [0.0, 100.0]", "+80 [+0, +100]")
    assert str(Estimate(1, -0.06, 2, 3)) == "1.0 [-0.1, 2.0]"
