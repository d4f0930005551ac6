"""The notation in which tiny models carry short examples over to long ones.

It has one rule: whatever a model must fetch stands right after a tag of its own, which the model
writes first. This is 47 + 85, where ``c1`` is a carry of one and ``_`` a digit that isn't there::

    ^ B 4 A 7 + b 8 a 5 = A 7 a 5 c1 A 2 B 4 b 8 c1 B 3 C _ c _ C 1 > C 1 B 3 A 2 .

And this is a command. Its plan has each part's factors, count and unit::

    ^ walk twice and look = x1 x2 2 WALK x1 x1 1' LOOK > WALK 1 WALK 2 || LOOK 1' .
"""

import itertools
from collections.abc import Sequence
from random import Random
from typing import Literal

from pelican_lib.markup import scan_grammar
from pelican_lib.markup.scan_grammar import Command
from pelican_lib.markup.sums import LETTERS, Sum
from pelican_lib.markup.symbols import PLUS, SIGNS, Example, Given, arrange
from pelican_lib.markup.variants import Variant

Lettering = Literal["fixed", "offset", "jumps"]

ABSENT = "_"
LARGEST_COUNT = 12
COUNTERS = [str(count) for count in range(1, LARGEST_COUNT + 1)]
PRIMED = [f"{counter}'" for counter in COUNTERS]
FACTORS = ["x1", "x2", "x3", "x4"]
SHIFTED, FROM_A, JUMPS, SHUFFLED = 0.5, 0.15, 0.5, 0.8  # how often each change is made in training


def command_symbols() -> list[str]:
    """The vocabulary of SCAN."""
    words = sorted({word for phrase in scan_grammar.PHRASES for word in phrase.split()})
    words += [*scan_grammar.JOINERS, *scan_grammar.ACTIONS]
    return [*SIGNS, "||", *COUNTERS, *words, *PRIMED, *FACTORS]


def sum_symbols(alphabet: int) -> list[str]:
    """The vocabulary of addition. The second number's letters are small ones."""
    letters = LETTERS[:alphabet]
    return [*SIGNS, *"0123456789", "c0", "c1", *letters, *map(str.lower, letters), ABSENT]


def write_command(command: Command, variant: Variant, shifts: Sequence[int] = (0, 0)) -> Example:
    """Each part counts on from its shift, and the second part's counters have a prime."""
    plan, output = [], []
    for part, shift, prime in zip(command.parts, shifts, ("", "'"), strict=False):
        counters = [f"{shift + done}{prime}" for done in range(1, part.count + 1)]
        last = (Given if shift else str)(counters[-1]) if variant.markup else str(part.count)
        plan.append([*(f"x{factor}" for factor in part.factors), last, *part.unit])
        if shift:
            counters[0] = Given(counters[0])
        for done, counter in enumerate(counters):
            bar = ["||"] if prime and not done else []
            output.append([*bar, *part.unit, counter] if variant.markup else [*part.unit])
    return arrange(str(command).split(), plan, output, variant)


def draw_shifts(command: Command, rng: Random) -> list[int]:
    """Short commands seldom count far. With a shift, any unit can meet any counter."""
    return [
        rng.randint(0, LARGEST_COUNT - part.count) if rng.random() < SHIFTED else 0
        for part in command.parts
    ]


def write_sum(
    problem: Sum, variant: Variant, places: Sequence[int] = (), shuffler: Random | None = None
) -> Example:
    """``places`` picks the letters from the units up. By default they are A, B, C and so on."""
    columns, total = problem.columns, str(problem.first + problem.second)[::-1]
    places = places or range(len(columns) + 1)
    tags = [LETTERS[place] for place in places]
    jumped = [place != before + 1 for before, place in itertools.pairwise([-1, *places])]
    first, second = (str(number)[::-1] for number in (problem.first, problem.second))

    rationale = []
    for i, tag in enumerate(tags[: len(columns) + 1]):  # one column past the end, to find it empty
        x, y = first[i : i + 1] or ABSENT, second[i : i + 1] or ABSENT
        carry = [f"c{columns[i].carry}"] if i < len(columns) else []
        result = [tag, total[i]] if i < len(total) else []
        rationale.append([Given(tag) if jumped[i] else tag, x, tag.lower(), y, *carry, *result])

    output = []
    for i in reversed(range(len(total))):
        unforeseen = (
            jumped[i + 1] if i + 1 < len(total) else jumped[i] and not variant.explains_first
        )
        output += [Given(tags[i]) if unforeseen else tags[i], total[i]]

    instruction = [*_spell(first, tags, shuffler), PLUS]
    instruction += map(str.lower, _spell(second, tags, shuffler))
    if not variant.markup:
        instruction, output, *rationale = map(_untagged, (instruction, output, *rationale))
    return arrange(instruction, rationale, [output], variant, Given if places[0] else str)


def draw_places(digits: int, alphabet: int, lettering: Lettering, rng: Random) -> list[int]:
    """Letters for a short sum that start anywhere and jump about, so that all pairs can meet."""
    while lettering != "fixed":
        places = [0 if rng.random() < FROM_A else rng.randrange(alphabet)]
        for _ in range(digits):
            jump = lettering == "jumps" and rng.random() < JUMPS
            places.append(rng.randrange(alphabet) if jump else places[-1] + 1)
        if max(places) < alphabet and len(set(places)) == len(places):
            return places
    return list(range(digits + 1))


def _spell(digits: str, tags: list[str], shuffler: Random | None) -> list[str]:
    """Shuffled, a digit can be found only by its tag, and never by where it stands."""
    pairs = list(zip(tags, digits, strict=False))[::-1]
    if shuffler:
        shuffler.shuffle(pairs)
    return [symbol for pair in pairs for symbol in pair]


def _untagged(symbols: list[str]) -> list[str]:
    return [symbol for symbol in symbols if not symbol.isalpha()]
