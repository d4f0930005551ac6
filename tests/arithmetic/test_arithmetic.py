import itertools
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.arithmetic import corpora, problems
from pelican_lib.arithmetic.equations import (
    Expression,
    Step,
    can_merge_fully,
    merge,
    merge_any,
    work_out,
)
from pelican_lib.arithmetic.settings import TaskSettings
from pelican_lib.errors import PelicanError

PAPER = TaskSettings()
PATTERNS = ["".join(pattern) for pattern in itertools.product("+*", repeat=4)]


def equations(text):
    return [equation.split(" = ") for equation in text.removesuffix(" .").split(" . ")]


@given(st.integers(4, 40), st.integers(2, 8), st.floats(0, 1), st.integers(0, 99))
def test_python_agrees_with_every_equation(modulus, numbers, p_merge, seed):
    ranges = {"low_range": (0, modulus // 2), "high_range": (1, modulus - 1)}
    task = TaskSettings(modulus=modulus, numbers=numbers, p_merge=p_merge, **ranges)
    expressions = problems.draw_seen(task, 10, Random(seed))
    for corpus in ("multi-step", "single-step", "merge-any"):
        texts = corpora.write_corpus(corpus, expressions, task, seed)
        for expression, text in zip(expressions, texts, strict=True):
            assert all(eval(left) % modulus == int(right) for left, right in equations(text))
            assert int(equations(text)[-1][1]) == eval(str(expression)) % modulus
            assert Counter(filter("+*".__contains__, text)) == Counter(expression.operators)


def test_an_equal_number_is_not_merged_and_no_step_is_lost():
    steps = [Step(0, 2, "*", 3, 6), Step(1, 6, "*", 1, 6), Step(0, 6, "+", 6, 12)]
    assert merge(steps, 1, Random(0)) == "2 * 3 = 6 . 6 + 6 * 1 = 12 ."


def test_one_example_in_24_has_the_test_s_form_and_five_patterns_never_do():
    expressions = problems.draw_seen(PAPER, 24_000, Random(0))
    texts = corpora.write_corpus("multi-step", expressions, PAPER, 0)
    whole = [
        e.operators for e, text in zip(expressions, texts, strict=True) if text.count("=") == 1
    ]
    assert len(whole) == pytest.approx(1000, abs=100)
    never = {"+*+*", "*++*", "*+*+", "*+**", "**+*"}
    assert set(PATTERNS) - set(whole) == never == {p for p in PATTERNS if not can_merge_fully(p)}


def test_merging_any_step_joins_separate_products_on_their_own_sides():
    steps = [Step(2, 6, "*", 1, 6), Step(0, 2, "*", 3, 6), Step(0, 6, "+", 6, 12)]
    assert merge(steps, 1, Random(0)) == "6 * 1 = 6 . 2 * 3 + 6 = 12 ."
    assert merge_any(steps, 1, Random(0)) == "2 * 3 + 6 * 1 = 12 ."
    assert merge_any(steps, 0, Random(0)) == "6 * 1 = 6 . 2 * 3 = 6 . 6 + 6 = 12 ."


def test_merging_any_step_shows_every_pattern_whole_one_time_in_8():
    expressions = problems.draw_seen(PAPER, 24_000, Random(0))
    texts = corpora.write_corpus("merge-any", expressions, PAPER, 0)
    whole = [(e, text) for e, text in zip(expressions, texts, strict=True) if text.count("=") == 1]
    assert all(text.startswith(f"{e} =") for e, text in whole)
    counts = Counter(e.operators for e, _ in whole)
    assert [counts[p] for p in PATTERNS] == pytest.approx([24_000 / 16 / 8] * 16, abs=50)


def test_products_come_first_in_any_order():
    expression = Expression((1, 2, 3, 4, 5), "*+*+")
    orders = {tuple(s.left for s in work_out(expression, 16, Random(i))[:2]) for i in range(20)}
    assert orders == {(1, 3), (3, 1)}


def test_the_paper_s_unseen_test():
    unseen = problems.draw_unseen(PAPER, Random(0))
    low, high = range(6), range(10, 16)
    assert [e.numbers for e in unseen] == list(itertools.product(low, high, low, high, low))
    zeros = sum(Expression(e.numbers, p).value(16) == 0 for e in unseen for p in PATTERNS)
    assert 100 * zeros / (16 * 7776) == pytest.approx(12.077, abs=5e-4)


def test_an_unseen_test_never_outgrows_its_size():
    assert len(problems.draw_unseen(TaskSettings(numbers=12, test_examples=50), Random(0))) == 50
    small = problems.draw_unseen(TaskSettings(numbers=3), Random(0))
    assert len(set(small)) == len(small) == 6**3 * 4


def test_only_single_step_data_lack_the_unseen_pairs():
    expressions = problems.draw_seen(PAPER, 5000, Random(0))
    counts = {
        corpus: corpora.pair_counts(corpora.write_corpus(corpus, expressions, PAPER, 0), 16)
        for corpus in ("single-step", "multi-step", "coverage")
    }
    assert (counts["single-step"] > 0).sum() == 2 * (256 - 2 * 36)
    assert counts["multi-step"][:, :6, 10:].any() and counts["coverage"].all()
    assert corpora.pair_counts(["2 * 13 + 1 = 11 ."], 16).nonzero()[1].tolist() == [13, 2]


@pytest.mark.parametrize(
    "change", [{"modulus": 8}, {"low_range": (0, 15)}, {"high_range": (0, 15)}]
)
def test_ranges_that_leave_no_unseen_test_are_refused(change):
    with pytest.raises(PelicanError, match="'low_range'"):
        TaskSettings(**change)
