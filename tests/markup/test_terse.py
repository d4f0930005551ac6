import pytest

from pelican_lib.markup import terse
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import parse_command
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.symbols import output_of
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
    assert output_of(example.completion) in ("C 1 B 3 A 2", "1 3 2")


@pytest.mark.parametrize("variant", Variant)
def test_a_command_has_the_same_output_as_in_a_prompt(variant):
    command = parse_command("jump around left thrice after turn opposite right")
    example = terse.write_command(command, variant)
    assert output_of(example.completion) == Scan().output(command, variant.markup)
    assert set(example.prompt + example.completion) <= set(terse.command_symbols())
