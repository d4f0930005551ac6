"""The notation of stored models whose record says ``terse``. Nothing is trained in it.

It is ``tagged`` without the tags by which a rationale fetches. This is 47 + 85::

    ^ B 4 A 7 + b 8 a 5 = A 7 5 c1 A 2 B 4 8 c1 B 3 C 1 > C 1 B 3 A 2 .
"""

from pelican_lib.markup import tagged
from pelican_lib.markup.scan_grammar import Command
from pelican_lib.markup.sums import LETTERS, Sum
from pelican_lib.markup.symbols import PLUS, Example, arrange
from pelican_lib.markup.variants import Variant


def sum_symbols(alphabet: int) -> list[str]:
    """The vocabulary of addition."""
    return [symbol for symbol in tagged.sum_symbols(alphabet) if symbol != tagged.ABSENT]


def command_symbols() -> list[str]:
    """The vocabulary of SCAN."""
    only_tagged = (*tagged.PRIMED, *tagged.FACTORS)
    return [symbol for symbol in tagged.command_symbols() if symbol not in only_tagged]


def write_sum(problem: Sum, variant: Variant) -> Example:
    """The rationale is each column's digits, carry and result, and then any last carry."""

    def tag(place: int) -> list[str]:
        return [LETTERS[place]] if variant.markup else []

    def spell(number: int) -> list[str]:
        digits = list(enumerate(str(number)[::-1]))
        return [symbol for place, digit in reversed(digits) for symbol in (*tag(place), digit)]

    columns, rationale = problem.columns, []
    for place, column in enumerate(columns):
        addends = [str(column.first), str(column.second)]
        result = [*tag(place), str(column.digit)]
        rationale.append([*tag(place), *addends, f"c{column.carry}", *result])
    if columns[-1].carry:
        rationale.append([*tag(len(columns)), "1"])
    instruction = [*spell(problem.first), PLUS, *map(str.lower, spell(problem.second))]
    return arrange(instruction, rationale, [spell(problem.first + problem.second)], variant)


def write_command(command: Command, variant: Variant) -> Example:
    """The rationale is each part's unit and count, in the order of doing."""
    rationale, output = [], []
    for number, part in enumerate(command.parts):
        rationale.append([*part.unit, str(part.count)])
        for done in range(part.count):
            bar = ["||"] if number and not done else []
            output.append([*bar, *part.unit, str(done + 1)] if variant.markup else [*part.unit])
    return arrange(str(command).split(), rationale, output, variant)
