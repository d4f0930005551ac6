"""The five variants in a few dozen symbols, for models that are trained from nothing.

A model that knows no English gains nothing from the sentences of a prompt, so a rationale here is
only their content. This is 47 + 85 with both aids, where ``c1`` is a carry of one::

    ^ B 4 A 7 + b 8 a 5 = A 7 5 c1 A 2 B 4 8 c1 B 3 C 1 > C 1 B 3 A 2 .
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from pelican_lib.markup import scan_grammar
from pelican_lib.markup.scan_grammar import Command
from pelican_lib.markup.sums import LETTERS, Sum
from pelican_lib.markup.variants import Variant

Lettering = Literal["fixed", "offset", "jumps"]
START, PLUS, EQUALS, OUTPUT, END = SIGNS = ("^", "+", "=", ">", ".")
JUMP_RATE = 0.5
_PLACES = {letter: place for place, letter in enumerate(LETTERS)}


@dataclass(frozen=True)
class Example:
    """The symbols that a model is given, and those that it should write."""

    prompt: list[str]
    completion: list[str]

    @property
    def taught(self) -> list[bool]:
        """Which symbols count in the loss: the completion, but for a letter after a jump."""
        taught, last = [False] * len(self.prompt), None
        for symbol in self.completion:
            place = _PLACES.get(symbol)
            taught.append(place is None or last is None or abs(place - last) <= 1)
            last = None if symbol in SIGNS else last if place is None else place
        return taught


def sum_symbols(alphabet: int) -> list[str]:
    """The vocabulary of addition. The second number's letters are small ones."""
    letters = LETTERS[:alphabet]
    return [*SIGNS, *"0123456789", "c0", "c1", *letters, *map(str.lower, letters)]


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
    instruction = [*spell(problem.first), PLUS, *map(str.lower, spell(problem.second))]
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


def output_of(completion: Sequence[str]) -> str:
    """What stands between ``>`` and the next sign: nothing, if the model never got that far."""
    rest = completion[completion.index(OUTPUT) + 1 :] if OUTPUT in completion else []
    output = next((" ".join(rest[:i]) for i, symbol in enumerate(rest) if symbol in SIGNS), "")
    return output.replace("'", "")  # the prime of a counter in ``tagged``


def draw_letters(places: int, alphabet: int, lettering: Lettering, rng: Random) -> list[str]:
    """Letters for ``places`` positions and a last carry, so that short sums can show them all.

    ``offset`` starts at a random letter. ``jumps`` also breaks the run at random, so that letters
    far apart meet in one sum, and the model has to tell them apart.
    """
    if lettering == "fixed":
        return list(LETTERS[: places + 1])
    while True:
        chosen = [rng.randrange(alphabet)]
        for _ in range(places - 1):
            jump = lettering == "jumps" and rng.random() < JUMP_RATE
            chosen.append(rng.randrange(alphabet) if jump else chosen[-1] + 1)
        chosen.append(chosen[-1] + 1)  # nothing in the instruction could name another
        steps_back = any(after == before - 1 for before, after in itertools.pairwise(chosen))
        if max(chosen) < alphabet and len(set(chosen)) == len(chosen) and not steps_back:
            return [LETTERS[place] for place in chosen]


def _arrange(
    instruction: list[str], rationale: list[str], output: list[str], variant: Variant
) -> Example:
    before = rationale if variant.explains_first else []
    after = [EQUALS, *rationale] if variant is Variant.INVERTED else []
    return Example([START, *instruction, EQUALS], [*before, OUTPUT, *output, *after, END])
