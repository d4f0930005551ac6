import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.markup.addition import Addition, spell
from pelican_lib.markup.prompts import solution
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify

numbers = st.integers(1, 100).flatmap(lambda digits: st.integers(0, 10**digits - 1))


def test_letters_name_the_positions():
    assert spell(1853, True) == "D 1 C 8 B 5 A 3"
    assert spell(1853, False) == "1 8 5 3"
    assert spell(9 * 10**27, True).startswith("AB 9 AA 0 Z 0 Y 0")


@given(numbers, numbers, st.sampled_from(Variant))
@example(10**100 - 1, 10**100 - 1, Variant.BOTH)
@example(0, 0, Variant.RATIONALE_ONLY)
@example(int("1" * 100), int("1" * 100), Variant.RATIONALE_ONLY)
def test_any_sum_survives_its_markup_and_passes_the_verifier(first, second, variant):
    task, problem = Addition(), Sum(first, second)
    assert task.parse(task.instruction(problem, variant.markup)) == problem
    review = verify(task, problem, solution(task, problem, variant))
    assert "".join(review.answer) == str(first + second)
    assert review.correct and review.fault is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: Sum(10**100, 1),
        lambda: Addition(4, 101),
        lambda: Addition().parse(f"add the numbers {'1' * 101} and 2"),
        lambda: Addition().parse(f"{'7' * 100_000} + 2"),
    ],
)
def test_longer_numbers_are_refused(make):
    with pytest.raises(PelicanError, match="100 digits"):
        make()


@pytest.mark.parametrize(
    "text", ["1,234 + 56", "Add 1234 and 56.", "add the numbers 1 2 3 4 and 5 6"]
)
def test_instructions_are_read_as_people_write_them(text):
    assert Addition().parse(text) == Sum(1234, 56)


@pytest.mark.parametrize("text", ["", "12 - 5", "-12 + 5", "1.5 + 2", "1 + 2 + 3", "A 1 " * 150])
def test_what_is_not_a_sum_is_refused(text):
    with pytest.raises(PelicanError, match="not a sum"):
        Addition().parse(text)


def test_lengths_are_balanced_and_shuffled():
    lengths = [problem.lengths for problem in Addition().problems(5500, Random(0))]
    longer = Counter(map(max, lengths))
    assert sorted(longer) == list(range(4, 15)) and min(longer.values()) > 430
    assert {min(pair) for pair in lengths if max(pair) == 14} == set(range(4, 15))
    assert abs(sum((a > b) - (a < b) for a, b in lengths)) < 200


@pytest.mark.parametrize(
    "case",
    json.loads((Path(__file__).parents[1] / "cases" / "typed_sums.json").read_text()),
    ids=lambda case: case["typed"],
)
def test_a_typed_sum_is_two_whole_numbers_or_refused(case):
    if case["numbers"]:
        assert Addition().parse(case["typed"]) == Sum(*case["numbers"])
    else:
        with pytest.raises(PelicanError, match="two whole numbers"):
            Addition().parse(case["typed"])
