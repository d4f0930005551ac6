import math

import numpy as np
import pytest

from pelican_lib.studies import intervals
from pelican_lib.studies.intervals import Estimate, accuracy, mean, proportion
from pelican_lib.reporting.verdicts import Verdict, effect


def test_wilson_s_interval_matches_newcombe_s_example():
    estimate = proportion([True] * 81 + [False] * 182)  # Newcombe (1998), table II
    assert (estimate.low, estimate.high) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_a_cluster_counts_once():
    estimate = mean([1, 1, 1, 1, 2, 3], clusters=list("aaaabc"))
    assert (estimate.value, estimate.n) == (2, 6)
    assert estimate.high - 2 == pytest.approx(4.302653 / math.sqrt(3))


def test_one_cluster_can_t_show_an_effect():
    lead = mean([5, 6, 7], clusters=[0, 0, 0])
    assert str(lead) == "6.0"
    assert effect(lead, paper_scale=True) == Verdict.NOT_REPRODUCED


def test_clustered_accuracy_covers_the_truth_where_a_pooled_one_does_not():
    rng, clusters = np.random.default_rng(0), np.repeat(range(5), 100)
    samples = [rng.random(500) < rng.uniform(0.4, 0.8, 5)[clusters] for _ in range(200)]
    covered = [
        np.mean([e.low <= 0.6 <= e.high for e in (accuracy(sample, given) for sample in samples)])
        for given in (clusters, None)
    ]
    assert covered[0] > 0.9 > 0.7 > covered[1]


def test_clusters_that_agree_keep_an_interval():
    assert accuracy([True] * 20, [0, 1] * 10).low == pytest.approx(20 / (20 + 1.959964**2))


def test_an_effect_needs_its_whole_interval_above_zero():
    assert effect(Estimate(3, 1, 5, 9), paper_scale=True) == Verdict.REPRODUCED
    assert effect(Estimate(3, 1, 5, 9), paper_scale=False) == Verdict.SMALLER_SCALE
    assert effect(Estimate(3, 0, 6, 9), paper_scale=True) == Verdict.NOT_REPRODUCED


def test_two_proportions_differ_by_newcombes_interval():
    """Example (a) of Newcombe (1998), method 10."""
    first, second = (intervals.proportion(np.arange(n) < k) for k, n in ((56, 70), (48, 80)))
    found = intervals.unpaired(first, second)
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_two_methods_that_always_agree_may_still_differ_a_little():
    found = intervals.paired(np.zeros(50), np.zeros(50))
    assert (found.low, found.value, found.high) == pytest.approx((-0.0713, 0, 0.0713), abs=1e-4)


def test_a_bound_that_rounds_to_zero_has_no_minus():
    found = Estimate(80.2, -0.002, 100, 3)
    assert (str(found), f"{found:+.0f}") == ("80.2 [0.0, 100.0]", "+80 [+0, +100]")
    assert str(Estimate(1, -0.06, 2, 3)) == "1.0 [-0.1, 2.0]"
