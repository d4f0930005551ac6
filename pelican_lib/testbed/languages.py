"""What a person types, as each kind of model reads it, and what the model's reply means."""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pelican_lib.arithmetic import corpora
from pelican_lib.arithmetic.equations import Expression
from pelican_lib.calcutec import checking, typed_prompts
from pelican_lib.calcutec.checking import Checked
from pelican_lib.calcutec.vocabulary import FIRST_PRONOUN
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.markup import plain_words, scan_grammar, tagged, terse
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.symbols import END, EQUALS, Example, output_of
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record


class Question(NamedTuple):
    """The model writes at most ``room`` words, up to one of ``ends``, or picks from ``choices``."""

    prompt: list[str]
    room: int = 1
    ends: Sequence[str] = ()
    choices: Sequence[str] = ()


class Language(ABC):
    """``words`` is the vocabulary, in the order of its token ids."""

    words: Sequence[str]

    @abstractmethod
    def question(self, text: str) -> Question:
        """Read an input."""

    @abstractmethod
    def answer(self, written: list[str]) -> str:
        """The answer in a completion, or nothing if it has none."""

    @abstractmethod
    def proof(self, text: str) -> str:
        """The right completion."""

    def check(self, text: str, written: list[str]) -> list[Checked]:
        """Each step of a completion beside the right one, up to the first that is wrong."""
        checked: list[Checked] = []
        for right in self.steps(text):
            found, written = written[: len(right)], written[len(right) :]
            if found != right:
                return [*checked, Checked(" ".join(found), "wrong", f"not {' '.join(right)}")]
            checked.append(Checked(" ".join(found), "rule", ""))
        return checked

    def steps(self, text: str) -> list[list[str]]:
        """The right completion in pieces."""
        return [self.proof(text).split()]

    def split(self, text: str) -> list[str]:
        """The words of a text that is in the model's own symbols."""
        return self.known(text.split())

    def known(self, words: list[str], among: Sequence[str] = ()) -> list[str]:
        """The words, unless one is strange."""
        for word in words:
            if word not in (among or self.words):
                raise PelicanError(f"{word[:40]!r} is not a word that this model knows.")
        return words


class Calcutec(Language):
    """Plain demonstrations get a choice among their verbalizers, as in the exam."""

    def __init__(self, record: Record) -> None:
        settings = catalogue.settings_of(record)
        self.world, self.room = make_world(settings), settings.chain_tokens
        self.vocabulary = self.world.vocabulary
        self.words = self.vocabulary.words
        self.pronouns = self.words[FIRST_PRONOUN : self.vocabulary.first_atom]

    def split(self, text: str) -> list[str]:
        return [self.words[token] for token in self.vocabulary.encode(text.lower())]

    def question(self, text: str) -> Question:
        prompt, query = self.split(text), typed_prompts.read(self.world, text)[-1]
        prompt += [] if "->" in query[-1] else ["->"]
        shown = [word for word in self.pronouns if word in prompt]
        if shown and "," not in prompt and prompt[-1] == "->":
            return Question(prompt, choices=shown if len(shown) > 1 else self.pronouns)
        return Question(prompt, self.room, [*self.pronouns, ";", "."])

    def answer(self, written: list[str]) -> str:
        return written[-1] if written[-1] in self.pronouns else ""

    def proof(self, text: str) -> str:
        """If the prompt fits several tasks, a line says so, and each one's proof follows."""
        truth = typed_prompts.truth_of(self.world, typed_prompts.read(self.world, text))
        if not truth.meanings:
            raise PelicanError("The demonstrations give the verbalizers no meaning that fits them.")
        if not truth.solutions:
            raise PelicanError("Nothing that a verbalizer could stand for follows from the query.")
        proofs = [
            f"{' , '.join(map(str, steps)) or f'x{atom} is given'}, and x{atom} is {verbalizer}"
            for verbalizer, atom, steps in truth.solutions
        ]
        if truth.answer and len(proofs) == 1:
            return proofs[0]
        outcome = f"the answer {truth.answer}" if truth.answer else "no one right answer"
        return "\n".join([f"The prompt fits several tasks, and has {outcome}:", *proofs])

    def check(self, text: str, written: list[str]) -> list[Checked]:
        return checking.check_chain(self.world, typed_prompts.read(self.world, text), written)


class Arithmetic(Language):
    """An expression such as ``2 + 3 * 4``."""

    def __init__(self, record: Record) -> None:
        self.modulus, self.numbers = record.settings["modulus"], record.settings["numbers"]
        self.words = list(corpora.vocabulary(self.modulus))

    def question(self, text: str) -> Question:
        words = self.known(re.findall(r"\w+|\S", text.replace("×", "*").rstrip("=? ")))
        if not re.fullmatch(r"\d+( [+*] \d+)+", " ".join(words)):
            raise PelicanError(f"{text[:80]!r} is not an expression such as 2 + 3 * 4.")
        if (count := len(words) // 2 + 1) > self.numbers:
            raise PelicanError(f"This model takes {self.numbers} numbers at most, not {count}.")
        return Question([*words, "="])

    def answer(self, written: list[str]) -> str:
        return written[0] if written[0].isdecimal() else ""

    def proof(self, text: str) -> str:
        words = self.question(text).prompt[:-1]
        return str(
            Expression(tuple(map(int, words[::2])), "".join(words[1::2])).value(self.modulus)
        )


class Symbolic(Language):
    """A task in the symbols of ``markup.tagged`` or ``markup.terse``."""

    def __init__(self, record: Record, variant: Variant) -> None:
        self.variant = variant
        self.notation = tagged if record.settings["notation"] == "tagged" else terse

    @abstractmethod
    def example(self, text: str) -> Example:
        """An input with its right completion."""

    def question(self, text: str) -> Question:
        example = self.example(text)
        return Question(example.prompt, len(example.completion) + 8, [END, EQUALS])

    def proof(self, text: str) -> str:
        return " ".join(itertools.chain(*self.steps(text)))

    def steps(self, text: str) -> list[list[str]]:
        return self.example(text).steps


class Sums(Symbolic):
    """A sum such as ``4758 + 4742``."""

    def __init__(self, record: Record, variant: Variant) -> None:
        super().__init__(record, variant)
        self.most = max(*record.settings["lengths"], record.settings["training_digits"])
        self.words = self.notation.sum_symbols(self.most + 1)

    def example(self, text: str) -> Example:
        problem = Addition().parse(text.rstrip("=? "))
        if (digits := max(problem.lengths)) > self.most:
            raise PelicanError(f"This model takes {self.most} digits at most, not {digits}.")
        return self.notation.write_sum(problem, self.variant)

    def answer(self, written: list[str]) -> str:
        return "".join(Addition().strip(output_of(written)))


class Commands(Symbolic):
    """A command such as ``jump around left thrice``."""

    def __init__(self, record: Record, variant: Variant) -> None:
        super().__init__(record, variant)
        self.words = self.notation.command_symbols()

    def example(self, text: str) -> Example:
        spoken = [word for word in self.words if word.islower() and word.isalpha()]
        words = self.known(text.lower().rstrip(".! ").split(), spoken)
        command = scan_grammar.parse_command(" ".join(words))
        return self.notation.write_command(command, self.variant)

    def answer(self, written: list[str]) -> str:
        return " ".join(Scan().strip(output_of(written)))


class OwnTask(Language):
    """An instruction in a researcher's own words. The task's code is never imported for this."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words

    def question(self, text: str) -> Question:
        prompt = plain_words.prompt(" ".join(self.split(text)))
        return Question(prompt, 500, [plain_words.END, plain_words.GO])

    def answer(self, written: list[str]) -> str:
        return plain_words.output_of(written)

    def proof(self, text: str) -> str:
        raise PelicanError("Only the task's own code knows the right completion.")


def language_of(record: Record, arm: str | None) -> Language:
    """The language of a run's model."""
    if record.experiment == "calcutec":
        return Calcutec(record)
    if record.experiment == "arithmetic":
        return Arithmetic(record)
    if record.experiment != "markup-trained":
        raise PelicanError(f"A run of {record.experiment!r} has no model to ask.")
    if record.settings["task"] == "addition":
        return Sums(record, Variant(str(arm)))
    if record.settings["task"] == "scan":
        return Commands(record, Variant(str(arm)))
    return OwnTask(record.facts["symbols"])
