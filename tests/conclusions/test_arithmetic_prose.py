"""What the chapter on arithmetic says of its records."""

from pelican_lib.experiments.arithmetic.estimates import answers, having, lead, score, shipped


def test_the_printed_merge_fails_only_on_the_patterns_that_it_never_shows_whole():
    table = answers(shipped("paper"))
    assert score(table, "single-step", "seen").low > 98
    assert score(table, "merge-any", "seen").value > 95 > score(table, "multi-step", "seen").high
    assert lead(table[table.shown_whole], "multi-step", "single-step").low > 15
    assert score(table[~table.shown_whole], "multi-step", "seen").value < 35


def test_neither_coverage_nor_length_explains_much():
    covered = answers(having(shipped("paper"), "coverage"))
    gap, gain = (lead(covered, arm, "single-step") for arm in ("merge-any", "coverage"))
    assert gain.value < gap.value / 4 and gain.high < gap.value / 2
    assert lead(covered, "equal-tokens", "single-step").low < 0


def test_a_loss_on_results_closes_the_gap_but_not_on_the_small_task():
    assert score(answers(shipped("results")), "single-step", "unseen").value > 95
    assert lead(answers(shipped("small")), "multi-step", "single-step").low > 0
