import itertools
from random import Random

import pytest

from pelican_lib.markup import terse
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import parse_command
from pelican_lib.markup.sums import LETTERS, Sum
from pelican_lib.markup.variants import Variant


@pytest.mark.parametrize(
    ("variant", "text"),
    [
        ("both", "^ B 4 A 7 + b 8 a 5 = A 7 5 c1 A 2 B 4 8 c1 B 3 C 1 > C 1 B 3 A 2 ."),
        ("markup_only", "^ B 4 A 7 + b 8 a 5 = > C 1 B 3 A 2 ."),
        ("rationale_only", "^ 4 7 + 8 5 = 7 5 c1 2 4 8 c1 3 1 > 1 3 2 ."),
        ("inverted", "^ B 4 A 7 + b 8 a 5 = > C 1 B 3 A 2 = A 7 5 c1 A 2 B 4 8 c1 B 3 C 1 ."),
        ("neither", "^ 4 7 + 8 5 = > 1 3 2 ."),
    ],
)
def test_a_sum_in_each_variant(variant, text):
    example = terse.write_sum(Sum(47, 85), Variant(variant))
    assert " ".join(example.prompt + example.completion) == text
    assert example.taught == [False] * len(example.prompt) + [True] * len(example.completion)
    assert terse.output_of(example.completion) in ("C 1 B 3 A 2", "1 3 2")


@pytest.mark.parametrize("variant", Variant)
def test_a_command_has_the_same_output_as_in_a_prompt(variant):
    command = parse_command("jump around left thrice after turn opposite right")
    example = terse.write_command(command, variant)
    assert terse.output_of(example.completion) == Scan().output(command, variant.markup)
    assert set(example.prompt + example.completion) <= set(terse.command_symbols())


def test_an_output_that_never_ends_is_no_output():
    assert terse.output_of(["A", "1"]) == terse.output_of([">", "A", "1"]) == ""


def test_only_the_letter_after_a_jump_is_left_out_of_the_loss():
    example = terse.write_sum(Sum(123, 1), Variant.BOTH, ["C", "D", "K", "L"])
    taught = example.taught[len(example.prompt) :]
    assert [(i, s) for i, s in enumerate(example.completion) if not taught[i]] == [
        (12, "K"),
        (21, "D"),
    ]


@pytest.mark.parametrize(("lettering", "farthest"), [("fixed", 4), ("offset", 4), ("jumps", 14)])
def test_only_jumps_let_far_letters_meet(lettering, farthest):
    rng = Random(0)
    draws = [terse.draw_letters(5, 15, lettering, rng) for _ in range(500)]
    places = [[LETTERS.index(letter) for letter in letters] for letters in draws]
    assert all(len(set(p)) == 6 and p[5] == p[4] + 1 for p in places)
    assert max(max(p[:5]) - min(p[:5]) for p in places) == farthest
    assert len(set(itertools.chain(*places))) == (6 if lettering == "fixed" else 15)
