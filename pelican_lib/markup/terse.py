"""The five variants in a few dozen symbols, for models that are trained from nothing.

A model that knows no English gains nothing from the sentences of a prompt, so a rationale here is
only their content. 47 + 85 with both aids, where ``c1`` is a carry of one::

    ^ B 4 A 7 + B 8 A 5 = A 7 5 c1 A 2 B 4 8 c1 B 3 C 1 > C 1 B 3 A 2 .
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from pelican_lib.markup import scan_grammar
from pelican_lib.markup.scan_grammar import Command
from pelican_lib.markup.sums import LETTERS, Sum
from pelican_lib.markup.variants import Variant

START, PLUS, EQUALS, OUTPUT, END = SIGNS = ("^", "+", "=", ">", ".")
_BOUNDARIES = {PLUS, EQUALS, OUTPUT, "||", *scan_grammar.JOINERS}


@dataclass(frozen=True)
class Example:
    """The symbols that a model is given, and those that it should write."""

    prompt: list[str]
    completion: list[str]


def sum_symbols(letters: int) -> list[str]:
    """The vocabulary of addition."""
    return [*SIGNS, *"0123456789", "c0", "c1", *LETTERS[:letters]]


def command_symbols() -> list[str]:
    """The vocabulary of SCAN."""
    words = sorted({word for phrase in scan_grammar.PHRASES for word in phrase.split()})
    counts = map(str, range(1, 13))
    return [*SIGNS, "||", *counts, *words, *scan_grammar.JOINERS, *scan_grammar.ACTIONS]


def write_sum(problem: Sum, variant: Variant, letters: Sequence[str] = LETTERS) -> Example:
    """``letters`` name the positions from the units up."""

    def tag(place: int) -> list[str]:
        return [letters[place]] if variant.markup else []

    def spell(number: int) -> list[str]:
        digits = list(enumerate(str(number)[::-1]))
        return [symbol for place, digit in reversed(digits) for symbol in (*tag(place), digit)]

    columns, rationale = problem.columns, []
    for place, column in enumerate(columns):
        rationale += [*tag(place), str(column.first), str(column.second), f"c{column.carry}"]
        rationale += [*tag(place), str(column.digit)]
    if columns[-1].carry:
        rationale += [*tag(len(columns)), "1"]
    instruction = [*spell(problem.first), PLUS, *spell(problem.second)]
    return _arrange(instruction, rationale, spell(problem.first + problem.second), variant)


def write_command(command: Command, variant: Variant) -> Example:
    """The rationale is each part's unit and count, in the order of doing."""
    rationale = [symbol for part in command.parts for symbol in (*part.unit, str(part.count))]
    output = command.actions
    if variant.markup:
        output = []
        for part in command.parts:
            output += ["||"] if output else []
            output += [s for done in range(part.count) for s in (*part.unit, str(done + 1))]
    return _arrange(str(command).split(), rationale, output, variant)


def output_of(completion: Sequence[str]) -> list[str] | None:
    """The symbols between ``>`` and the sign after it, or ``None`` if the model never got there."""
    if OUTPUT not in completion:
        return None
    rest = completion[completion.index(OUTPUT) + 1 :]
    return next((list(rest[:i]) for i, symbol in enumerate(rest) if symbol in SIGNS), None)


def draw_letters(places: int, alphabet: int, skip: bool, rng: Random) -> list[str]:
    """Letters for ``places`` positions and a last carry, from a random start in the alphabet.

    With ``skip`` they rise by random steps. The carry's letter is always the next one, since
    nothing in the instruction could name it.
    """
    if skip:
        chosen = sorted(rng.sample(range(alphabet - 1), places))
    else:
        start = rng.randrange(alphabet - places)
        chosen = list(range(start, start + places))
    return [LETTERS[index] for index in (*chosen, chosen[-1] + 1)]


def draw_positions(symbols: Sequence[str], widest_gap: int, rng: Random) -> list[int]:
    """Position ids that jump at the joints of an example, as if its sections were longer."""
    positions, at = [], 0
    for symbol in symbols:
        if symbol in _BOUNDARIES and rng.random() < 0.5:
            at += rng.randint(0, widest_gap)
        positions.append(at)
        at += 1
    return positions


def _arrange(
    instruction: list[str], rationale: list[str], output: list[str], variant: Variant
) -> Example:
    before = rationale if variant.explains_first else []
    after = [EQUALS, *rationale] if variant is Variant.INVERTED else []
    return Example([START, *instruction, EQUALS], [*before, OUTPUT, *output, *after, END])
