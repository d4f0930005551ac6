"""Addition as a task: a letter before each digit names its position."""

import re
from random import Random

from pelican_lib.errors import PelicanError
from pelican_lib.markup import numerals
from pelican_lib.markup.addition_checks import check_explanation
from pelican_lib.markup.sections import first_paragraph, paragraphs
from pelican_lib.markup.steps import Step
from pelican_lib.markup.sums import LETTERS, MAX_DIGITS, Sum, draw_sum
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

# Either number may be the longer, and a last carry is there or not.
DEMONSTRATIONS = ((5273, 461), (86, 927), (70548, 3695), (7419, 8356), (34, 62081))
# The playground's markup.js reads a typed sum by the same rule, and one table tests both.
_TYPED_SUM = re.compile(
    r"(?:add(?: the numbers)? )?([^+]+?) ?(?:\+|and) ?([^+]*[0-9])[ =?.]*(?:->)?", re.IGNORECASE
)
_LONGEST_TYPED = 2000  # characters
_RESULT_FOLLOWS = re.compile(r"=|\b(?:is|equals|gives|makes|get)\b")


class Addition(Task[Sum]):
    """Add two numbers. The test's numbers have ``shortest`` to ``longest`` digits."""

    name = "addition"
    length_name = "digits in the answer"
    markup_pattern = r"\b[A-Z]{1,2}(?= [0-9]\b)"

    def __init__(self, shortest: int = 4, longest: int = 14) -> None:
        if not 1 <= shortest <= longest <= MAX_DIGITS:
            raise PelicanError(
                f"Numbers have 1 to {MAX_DIGITS} digits, not {shortest} to {longest}."
            )
        self.shortest, self.longest = shortest, longest

    def demonstrations(self) -> list[Sum]:
        return [Sum(*numbers) for numbers in DEMONSTRATIONS]

    def problems(self, count: int, rng: Random) -> list[Sum]:
        return [
            draw_sum(rng.randint(self.shortest, self.longest), self.shortest, rng)
            for _ in range(count)
        ]

    def instruction(self, problem: Sum, markup: bool) -> str:
        return f"add the numbers {spell(problem.first, markup)} and {spell(problem.second, markup)}"

    def explanation(self, problem: Sum, markup: bool) -> list[str]:
        columns = problem.columns
        first, second, longer = *problem.lengths, len(columns)
        if markup:
            reach = [LETTERS[length - 1] for length in (first, second, longer)]
            lines = [_MARKED_LENGTHS.format(*reach)]
        else:
            lines = [_BARE_LENGTHS.format(first, second, longer)]
        for place, c in enumerate(columns):
            values = (c.first, c.second, c.carry_in, c.first, c.second, c.total, c.digit, c.carry)
            lines.append(_column_line(place, markup).format(*values))
        if columns[-1].carry:
            lines.append(_last_line(longer, markup).format(1))
        return lines

    def output(self, problem: Sum, markup: bool) -> str:
        return spell(problem.first + problem.second, markup)

    def strip(self, output: str) -> list[str]:
        return numerals.symbols(output)

    def read_strictly(self, output: str) -> list[str]:
        return numerals.one_number(output)

    def read_loosely(self, output: str) -> list[str]:
        """The last result that is stated in the first paragraph with a digit."""
        first, *later = paragraphs(numerals.narrow(output))
        # The line break before a later paragraph tells a bullet from a minus sign.
        paragraph = next(filter(numerals.digits, [first, *(f"\n{each}" for each in later)]), "")
        statements = reversed(_RESULT_FOLLOWS.split(paragraph))
        result = next(filter(numerals.digits, statements), "")
        return numerals.one_number(numerals.written_out(result))

    def parse(self, instruction: str) -> Sum:
        text = " ".join(numerals.narrow(instruction).split())
        if len(text) > _LONGEST_TYPED:
            raise PelicanError(f"The sum is too long: a number has at most {MAX_DIGITS} digits.")
        match = _TYPED_SUM.fullmatch(text)
        first, second = map(numerals.whole_number, match.groups()) if match else (None, None)
        if first is None or second is None:
            raise PelicanError(
                f"{instruction[:80]!r} is not a sum of two whole numbers, such as 4758 + 4742."
            )
        return Sum(int(first), int(second))

    def position(self, problem: Sum, index: int) -> str | None:
        place = len(self.answer(problem)) - 1 - index
        return LETTERS[place] if place >= 0 else None

    def check(self, problem: Sum, explanation: str, finished: bool) -> list[Step]:
        if not finished and _restates(problem, explanation):
            return []
        return check_explanation(problem, explanation, finished)

    def form(self, variant: Variant) -> tuple[str, str]:
        def line(template: str, *slots: str) -> str:
            return template.replace(".", r"\.").replace("+", r"\+").format(*slots) + r"\n"

        markup, digit = variant.markup, "[0-9]"
        slots = (digit, digit, "[01]", digit, digit, "1?[0-9]", digit, "[01]")
        columns, output = "", ""
        for place in reversed(range(self.longest)):
            last = line(_last_line(place + 1, markup), "1")
            rest = f"(?:{columns}|{last})?" if columns else f"(?:{last})?"
            columns = line(_column_line(place, markup), *slots) + rest
        for place in reversed(range(self.longest + 1)):
            output = (f"(?:{output})?" if output else "") + f" {_tag(place, markup)}{digit}"
        if markup:
            return line(_MARKED_LENGTHS, *["[A-Z]{1,2}"] * 3) + columns, output
        return line(_BARE_LENGTHS, *["[0-9]{1,3}"] * 3) + columns, output


def spell(number: int, markup: bool) -> str:
    """1853 as ``D 1 C 8 B 5 A 3``, or as ``1 8 5 3``."""
    digits = str(number)
    return " ".join(_tag(len(digits) - 1 - i, markup) + digit for i, digit in enumerate(digits))


def _restates(problem: Sum, text: str) -> bool:
    """Whether the text is the whole sum as one equation, which is an answer and not a step."""
    question, equals, result = first_paragraph(text).partition("=")
    numbers = ["".join(numerals.digits(part)) for part in question.split("+")]
    same = sorted(numbers) == sorted(map(str, (problem.first, problem.second)))
    return same and bool(equals) and not re.search("[a-z=]", result)


_MARKED_LENGTHS = "The first number reaches {} and the second reaches {}, so we stop after {}."
_BARE_LENGTHS = "The first number has length {} and the second has length {}, so we stop after {}."


def _column_line(place: int, markup: bool) -> str:
    tag, opening = _tag(place, markup), f"At {LETTERS[place]}" if markup else "Next"
    reading = f"{opening} the digits are {tag}{{}} and {tag}{{}}."
    return f"{reading} We add {{}} + {{}} + {{}} = {{}}, write {tag}{{}} and carry {{}}."


def _last_line(place: int, markup: bool) -> str:
    return f"The last carry gives {_tag(place, markup)}{{}}."


def _tag(place: int, markup: bool) -> str:
    return f"{LETTERS[place]} " if markup else ""
