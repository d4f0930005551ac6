import itertools
import re
from random import Random

import pytest

from pelican_lib.markup import tagged
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import WITHHELD, length_split, parse_command
from pelican_lib.markup.sums import Sum, draw_sum
from pelican_lib.markup.symbols import output_of
from pelican_lib.markup.variants import Variant

WORK = "A 7 a 5 c1 A 2 B 4 b 8 c1 B 3 C _ c _ C 1"


def shown(example):
    """The completion, with a star on each symbol that is left out of the loss."""
    taught = example.taught[len(example.prompt) :]
    return " ".join(s + "*" * (not t) for s, t in zip(example.completion, taught, strict=True))


@pytest.mark.parametrize(
    ("variant", "text"),
    [
        ("both", f"^ B 4 A 7 + b 8 a 5 = {WORK} > C 1 B 3 A 2 ."),
        ("markup_only", "^ B 4 A 7 + b 8 a 5 = > C 1 B 3 A 2 ."),
        ("rationale_only", "^ 4 7 + 8 5 = 7 5 c1 2 4 8 c1 3 _ _ 1 > 1 3 2 ."),
        ("inverted", f"^ B 4 A 7 + b 8 a 5 = > C 1 B 3 A 2 = {WORK} ."),
        ("neither", "^ 4 7 + 8 5 = > 1 3 2 ."),
    ],
)
def test_a_sum_in_each_variant(variant, text):
    example = tagged.write_sum(Sum(47, 85), Variant(variant))
    assert f"{' '.join(example.prompt)} {shown(example)}" == text


def test_what_a_jump_or_a_shift_hides_is_left_out_of_the_loss():
    example = tagged.write_sum(Sum(123, 1), Variant.BOTH, [2, 3, 10, 11])
    assert shown(example) == (
        "C* 3 c 1 c0 C 4 D 2 d _ c0 D 2 K* 1 k _ c0 K 1 L _ l _ > K 1 D* 2 C 4 .*"
    )
    example = tagged.write_command(parse_command("look after walk twice"), Variant.BOTH, [0, 5])
    assert shown(example) == "x1 x2 2 WALK x1 x1 6'* LOOK > WALK 1 WALK 2 || LOOK 6'* ."


@pytest.mark.parametrize("variant", Variant)
def test_augmentation_never_changes_an_answer(variant):
    rng = Random(0)
    for command in rng.sample(length_split()[0], 200):
        example = tagged.write_command(command, variant, tagged.draw_shifts(command, rng))
        assert Scan().strip(output_of(example.completion)) == command.actions
        assert {*example.prompt, *example.completion} <= set(tagged.command_symbols())
    for digits in [1, 2, 3, 4, 5] * 40:
        problem, places = draw_sum(digits, 1, rng), tagged.draw_places(digits, 101, "jumps", rng)
        example = tagged.write_sum(problem, variant, places, rng)
        total = re.sub(r"\D", "", output_of(example.completion))
        assert int(total) == problem.first + problem.second
        assert {*example.prompt, *example.completion} <= set(tagged.sum_symbols(101))


def test_an_output_that_never_ends_is_no_output():
    assert output_of(["A", "1"]) == output_of([">", "A", "1"]) == ""


@pytest.mark.parametrize(("lettering", "farthest"), [("fixed", 4), ("offset", 4), ("jumps", 14)])
def test_only_jumps_let_far_letters_meet(lettering, farthest):
    rng = Random(0)
    draws = [tagged.draw_places(5, 15, lettering, rng) for _ in range(500)]
    assert all(len(set(places)) == 6 for places in draws)
    assert max(max(places[:5]) - min(places[:5]) for places in draws) == farthest
    assert len(set(itertools.chain(*draws))) == (6 if lettering == "fixed" else 15)


def test_a_shuffled_digit_keeps_its_letter():
    prompts = [
        tagged.write_sum(Sum(123, 4), Variant.BOTH, shuffler=Random(i)).prompt for i in range(40)
    ]
    orders = {tuple(zip(p[1:7:2], p[2:7:2], strict=True)) for p in prompts}
    assert orders == set(itertools.permutations([("C", "1"), ("B", "2"), ("A", "3")]))


def test_the_withheld_phrases_are_just_those_that_no_short_command_has():
    short, long = ({str(p) for c in split for p in c.phrases} for split in length_split())
    assert long - short == {phrase for phrase in long if re.search(WITHHELD, phrase)}
    assert sum(bool(re.search(WITHHELD, str(c))) for c in length_split()[1]) == 3144
