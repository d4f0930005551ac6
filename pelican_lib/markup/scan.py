"""SCAN as a task: numbers count the repetitions, and bars part the two halves."""

import re
from random import Random

from pelican_lib.errors import PelicanError
from pelican_lib.markup import scan_grammar as grammar
from pelican_lib.markup.scan_checks import check_explanation
from pelican_lib.markup.scan_grammar import Command, Phrase
from pelican_lib.markup.steps import Step
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

# Every word appears at least twice, and no answer is longer than the training split allows.
DEMONSTRATIONS = (
    "walk twice and turn right thrice",
    "look left thrice after jump",
    "run around right",
    "turn opposite left after walk around left",
    "jump opposite right twice and run left",
    "turn around right thrice after look opposite left thrice",
    "look around left twice and walk right twice",
    "run thrice after jump around right twice",
    "jump left and turn around left thrice",
)
_WORDS = (*grammar.VERBS, *grammar.MANNERS, *grammar.DIRECTIONS, "twice", "thrice", "and", "after")
_LINKS = {"and": "keeps the order", "after": "swaps the order"}


class Scan(Task[Command]):
    """Turn a command into actions. With ``renaming``, a seed, its words are made-up ones."""

    name = "scan"
    length_name = "actions in the answer"
    markup_pattern = r"(?<=[A-Z] )[0-9]+\b|\|\|"

    def __init__(self, renaming: int | None = None) -> None:
        self._swaps: dict[str, str] = {}
        if renaming is not None:
            made_up = [a + b + c for a in "dfkvz" for b in "aeiou" for c in ("lp", "mb", "sk")]
            pairs = dict(zip(_WORDS, Random(renaming).sample(made_up, len(_WORDS)), strict=True))
            self._swaps = pairs | {new: old for old, new in pairs.items()}

    def rename(self, text: str) -> str:
        """Swap SCAN's words with the made-up ones. Doing it twice gives the text back."""

        def swap(word: re.Match[str]) -> str:
            other = self._swaps.get(word[0].lower(), word[0])
            return other.upper() if word[0].isupper() else other

        return re.sub(r"[A-Za-z]+", swap, text) if self._swaps else text

    def demonstrations(self) -> list[Command]:
        return [grammar.parse_command(text) for text in DEMONSTRATIONS]

    def problems(self, count: int, rng: Random) -> list[Command]:
        commands = grammar.length_split()[1]
        if count > len(commands):
            raise PelicanError(f"SCAN has {len(commands):,} test commands, not {count:,}.")
        return rng.sample(commands, len(commands))[:count]  # so a larger count adds to a smaller

    def instruction(self, problem: Command, markup: bool) -> str:
        return self.rename(str(problem))

    def explanation(self, problem: Command, markup: bool) -> list[str]:
        quoted = [f'"{self.rename(str(part))}"' for part in problem.parts]
        lines = [
            f"Part {number} is {quote}. Its unit is {self._unit(part)}, "
            f"and its count is {part.factors[0]} x {part.factors[1]} = {part.count}."
            for number, (quote, part) in enumerate(zip(quoted, problem.parts, strict=True), 1)
        ]
        if problem.joiner:
            link = f'The word "{self.rename(problem.joiner)}" {_LINKS[problem.joiner]}'
            lines.insert(0, f"{link}: first {quoted[0]}, then {quoted[1]}.")
        return lines

    def output(self, problem: Command, markup: bool) -> str:
        if not markup:
            return self.rename(" ".join(problem.actions))
        return " || ".join(
            " ".join(f"{self._unit(part)} {done}" for done in range(1, part.count + 1))
            for part in problem.parts
        )

    def strip(self, output: str) -> list[str]:
        text = re.sub(r"\bTURN\s{1,8}(?=(?:LEFT|RIGHT)\b)", "", self.rename(output).upper())
        return self.rename(re.sub(r"[0-9|]", " ", text)).split()

    def read_loosely(self, output: str) -> list[str]:
        # The published data set writes I_JUMP and I_TURN_LEFT.
        symbols = super().read_loosely(output.replace("_", " "))
        return [symbol for symbol in symbols if symbol != "I"]

    def parse(self, instruction: str) -> Command:
        return grammar.parse_command(self.rename(instruction.strip().removesuffix("->")))

    def check(self, problem: Command, explanation: str, finished: bool) -> list[Step]:
        return check_explanation(problem, explanation, finished, self.rename)

    def form(self, variant: Variant) -> tuple[str, str]:
        phrase = '"(?:{})"'.format("|".join(map(self.rename, grammar.PHRASES)))
        action = " (?:{})".format("|".join(map(self.rename, grammar.ACTIONS)))
        link = "|".join(f'"{self.rename(word)}" {effect}' for word, effect in _LINKS.items())
        part = rf" is {phrase}\. Its unit is(?:{action}){{1,3}}, "
        part += r"and its count is [0-9] x [0-9] = [0-9]{1,2}\.\n"
        split = rf"The word (?:{link}): first {phrase}, then {phrase}\.\n"
        explanation = f"(?:{split}Part 1{part}Part 2{part}|Part 1{part})"
        if not variant.markup:
            return explanation, f"(?:{action}){{1,48}}"

        def counted(unit: str) -> str:
            later = "".join(f"(?:(?P={unit}) {done}" for done in range(2, 13)) + ")?" * 11
            return f"(?P<{unit}>(?:{action}){{1,3}}) 1{later}"

        return explanation, rf"{counted('first')}(?: \|\|{counted('second')})?"

    def _unit(self, part: Phrase) -> str:
        return self.rename(" ".join(part.unit))
