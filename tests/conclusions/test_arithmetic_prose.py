"""What the chapter on arithmetic says of its records."""

from functools import cache

import pytest

from pelican_lib.experiments.arithmetic.estimates import answers, lead, score, shipped

table = cache(lambda series: answers(shipped(series)))


def by_seed(series):
    unseen = table(series).query("test == 'unseen'")
    return 100 * unseen.pivot_table("correct", "seed", "arm")


@pytest.mark.parametrize("series", ["paper", "sums"])
def test_each_reading_has_five_seeds_whose_arms_met_the_same_problems(series):
    assert by_seed(series)[["multi-step", "single-step", "coverage"]].count().tolist() == [5] * 3
    assert table(series).groupby(["seed", "problem"]).expression.nunique().max() == 1
    free = dict.fromkeys(["seed", "arms", "eval_every", "save_model"])
    settings = [record.settings | free for record in shipped(series)]
    assert all(settings[-1].items() >= each.items() for each in settings)


def test_each_reading_fits_half_of_the_papers_table():
    printed, sums = table("paper"), table("sums")
    assert score(printed, "single-step", "seen").low > 98
    assert score(printed, "single-step", "unseen").value == pytest.approx(49.7, abs=10)
    gain = lead(printed, "multi-step", "single-step")
    assert 0 < gain.low < gain.high < 10 and score(printed, "multi-step", "seen").high < 80
    assert score(sums, "multi-step", "seen").low > 97.5
    assert by_seed("sums")["multi-step"].min() < 75.3 < by_seed("sums")["multi-step"].max()
    assert by_seed("sums")[["single-step", "coverage"]].max(axis=None) < 20


def test_the_printed_merge_fails_only_on_the_patterns_that_it_never_shows_whole():
    printed = table("paper")
    assert score(printed, "merge-any", "seen").value > 95
    assert lead(printed[printed.shown_whole], "multi-step", "single-step").low > 15
    assert score(printed[~printed.shown_whole], "multi-step", "seen").value < 25


def test_coverage_closes_the_gap_in_one_seed_and_length_in_none():
    scores = by_seed("paper")
    *usual, best = sorted(scores["coverage"] - scores["single-step"])
    assert 0 < min(usual) < max(usual) < 10 and best > (100 - scores["single-step"].mean()) / 2
    assert (scores["equal-tokens"] - scores["single-step"]).max() < 3


def test_the_operands_do_the_harm_but_steps_still_help_on_the_small_task():
    for series, low, high in [("operands", 50, 70), ("signs", 80, 100), ("results", 95, 100)]:
        assert by_seed(series)["single-step"].between(low, high).all()
    assert lead(table("small"), "multi-step", "single-step").low > 0
