"""The SCAN language of Lake and Baroni (2018): its commands and what they mean."""

import functools
import itertools
from dataclasses import dataclass

from pelican_lib.errors import PelicanError

VERBS = ("walk", "look", "run", "jump", "turn")
MANNERS = ("opposite", "around")
DIRECTIONS = ("left", "right")
TIMES = {"": 1, "twice": 2, "thrice": 3}
JOINERS = ("and", "after")
ACTIONS = ("WALK", "LOOK", "RUN", "JUMP", "LEFT", "RIGHT")
LONGEST_TRAINING_ANSWER = 22
WITHHELD = r"(?:walk|look|run|jump) around \w+ thrice"  # the phrases that no short command has


@dataclass(frozen=True)
class Phrase:
    """A part of a command. It means its ``unit`` of actions, ``count`` times over."""

    verb: str
    manner: str = ""
    direction: str = ""
    times: str = ""

    @property
    def unit(self) -> tuple[str, ...]:
        turns = [self.direction] * (2 if self.manner == "opposite" else 1)
        return tuple(word.upper() for word in (*turns, self.verb) if word not in ("", "turn"))

    @property
    def factors(self) -> tuple[int, int]:
        return (4 if self.manner == "around" else 1), TIMES[self.times]

    @property
    def count(self) -> int:
        return self.factors[0] * self.factors[1]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.verb, self.manner, self.direction, self.times)))


@dataclass(frozen=True)
class Command:
    """One phrase, or two with "and" or "after" between them."""

    phrases: tuple[Phrase, ...]
    joiner: str = ""

    @property
    def parts(self) -> tuple[Phrase, ...]:
        """The phrases in the order in which they are carried out."""
        return self.phrases[::-1] if self.joiner == "after" else self.phrases

    @property
    def actions(self) -> list[str]:
        return [action for part in self.parts for action in part.unit * part.count]

    def __str__(self) -> str:
        return f" {self.joiner} ".join(map(str, self.phrases))


PHRASES = {
    str(phrase): phrase
    for phrase in itertools.starmap(
        Phrase, itertools.product(VERBS, ("", *MANNERS), ("", *DIRECTIONS), TIMES)
    )
    if phrase.direction or not (phrase.manner or phrase.verb == "turn")
}


def parse_command(text: str) -> Command:
    """Read a command, in any case and spacing."""
    words = text.lower().split()
    joiner = next((word for word in words if word in JOINERS), "")
    pieces = " ".join(words).split(f" {joiner} ", 1) if joiner else [" ".join(words)]
    if not all(piece in PHRASES for piece in pieces):
        raise PelicanError(f"{text[:80]!r} is not a SCAN command.")
    return Command(tuple(PHRASES[piece] for piece in pieces), joiner)


@functools.cache
def length_split() -> tuple[tuple[Command, ...], tuple[Command, ...]]:
    """Every command of the language: those for training, and the longer ones for the test."""
    pairs = itertools.product(PHRASES.values(), repeat=2)
    commands = [Command((phrase,)) for phrase in PHRASES.values()]
    commands += [Command(pair, joiner) for pair in pairs for joiner in JOINERS]
    is_long = [len(command.actions) > LONGEST_TRAINING_ANSWER for command in commands]
    short = itertools.compress(commands, (not flag for flag in is_long))
    return tuple(short), tuple(itertools.compress(commands, is_long))
