"""The interface of a task. Prompts, scores, the verifier and training need nothing else."""

import re
from abc import ABC, abstractmethod
from random import Random
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator

from pelican_lib.errors import PelicanError
from pelican_lib.markup.sections import first_statement
from pelican_lib.markup.steps import Fault, Kind, Step
from pelican_lib.markup.variants import Variant
from pelican_lib.settings.plugins import Plugin, check_name

Problem = TypeVar("Problem")
TaskName = Annotated[Plugin, AfterValidator(lambda name: check_name(name, ("scan", "addition")))]


class Task(ABC, Generic[Problem]):
    r"""A family of problems that can be written out with or without a rationale and markup.

    A new task writes ``draw``, ``instruction`` and ``output``, and ``explanation`` if it has a
    rationale. It sets ``markup_pattern``, or else writes ``strip``. A problem is any value.

    Example:
        >>> import pelican_lib as pelican
        >>> from pelican_lib.markup.task import Task
        >>> class Copy(Task):
        ...     markup_pattern = r"\d+"
        ...
        ...     def draw(self, length, rng):
        ...         return rng.choices("abc", k=length)
        ...
        ...     def instruction(self, letters, markup):
        ...         marked = [f"{n} {letter}" for n, letter in enumerate(letters)]
        ...         return " ".join(marked if markup else letters)
        ...
        ...     def output(self, letters, markup):
        ...         return self.instruction(letters, markup)
        >>> Copy().output(["c", "a"], markup=True)
        '0 c 1 a'
        >>> Copy().strip("0 c 1 a")
        ['c', 'a']
        >>> record = pelican.run("markup-trained", profile="smoke", task=Copy, variants="both")
        >>> record["outcomes"]["length"].unique().tolist()
        [5, 6]
    """

    # Not in ``__dict__``, which identifies a task in a record and mustn't change by drawing.
    __slots__ = ("_drawn_lengths",)

    name: str
    """By default the class's, in lower case."""
    length_name = "length of the problem"
    markup_pattern = r"(?!)"
    """A regular expression for the markup tokens."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.name = getattr(cls, "name", cls.__name__.lower())

    def draw(self, length: int, rng: Random) -> Problem:
        """Draw a random problem.

        Args:
            length: Its length, which is 1 or more.
            rng: The only source of chance to use, so that a seed repeats the run.

        Returns:
            The problem.
        """
        raise PelicanError(f"The task {self.name!r} needs a method draw(length, rng).")

    def demonstrations(self) -> list[Problem]:
        """Choose the short problems that the prompt works through.

        Returns:
            The problems: by default of lengths 2 to 5.
        """
        rng = Random("demonstrations")
        return [self.draw(length, rng) for length in (2, 3, 4, 5, 3, 5)]

    def problems(self, count: int, rng: Random) -> list[Problem]:
        """Draw long problems to prompt with.

        Args:
            count: How many.
            rng: The only source of chance to use.

        Returns:
            The problems: by default of lengths 6 to 14.
        """
        problems, lengths = [], getattr(self, "_drawn_lengths", {})
        for _ in range(count):
            length = rng.randint(6, 14)
            problems.append(self.draw(length, rng))
            lengths[self.instruction(problems[-1], False)] = length
        object.__setattr__(self, "_drawn_lengths", lengths)  # a task may be a frozen dataclass
        return problems

    def length(self, problem: Problem) -> int:
        """Measure a problem, to group the results.

        Args:
            problem: Any problem of the task.

        Returns:
            By default, the length that ``problems`` drew it with. One from anywhere else has the
            length of its answer.
        """
        drawn = getattr(self, "_drawn_lengths", {}).get(self.instruction(problem, False))
        return drawn or len(self.answer(problem))

    @abstractmethod
    def instruction(self, problem: Problem, markup: bool) -> str:
        """State a problem as the model sees it.

        Args:
            problem: What ``draw`` returned.
            markup: Whether to write the markup tokens.

        Returns:
            One line.
        """

    def explanation(self, problem: Problem, markup: bool) -> list[str]:
        """Write the right rationale.

        Args:
            problem: What ``draw`` returned.
            markup: Whether to write the markup tokens.

        Returns:
            A line for each step: by default, a draft of the output.
        """
        return [self.output(problem, markup)]

    @abstractmethod
    def output(self, problem: Problem, markup: bool) -> str:
        """Write the right output.

        Args:
            problem: What ``draw`` returned.
            markup: Whether to write the markup tokens.

        Returns:
            One line.
        """

    def strip(self, output: str) -> list[str]:
        """Remove the markup from an output.

        Args:
            output: The right one, or a model's.

        Returns:
            Its symbols, which the exact match compares.
        """
        return re.sub(self.markup_pattern, " ", output).split()

    def answer(self, problem: Problem) -> list[str]:
        """The symbols of the right answer."""
        return self.strip(self.output(problem, markup=False))

    def read_strictly(self, output: str) -> list[str]:
        """The symbols of an output in free text. The strict score compares these."""
        return self.strip(output)

    def read_loosely(self, output: str) -> list[str]:
        """The symbols that a chat model meant by an output. The tolerant score compares these."""
        return self.strip(first_statement(output))

    def parse(self, instruction: str) -> Problem:
        """Read an instruction. Only ``pelican score`` needs this.

        Args:
            instruction: The text, with or without markup.

        Returns:
            The problem that it states.
        """
        raise PelicanError(f"The task {self.name!r} can't read instructions.")

    def position(self, problem: Problem, index: int) -> str | None:
        """The name of the answer's symbol at ``index``, if symbols have names."""
        return None

    def check(self, problem: Problem, explanation: str, finished: bool) -> list[Step]:
        """Find and judge the steps of an explanation.

        This default holds each line to the words of the task's own rationale.

        Args:
            problem: What the model was asked.
            explanation: What it has written of its rationale.
            finished: Whether it will write no more, so that a missing step is a fault too.

        Returns:
            A ``markup.steps.Step`` for each step: its span in the text, and its fault or ``None``.
        """
        marked, bare = self.explanation(problem, True), self.explanation(problem, False)
        steps = []
        for index, line in enumerate(re.finditer(r"\S[^\n]*", explanation)):
            right = marked[index : index + 1] + bare[index : index + 1]
            same = any(line[0].split() == wording.split() for wording in right)
            fault = Fault(Kind.WRONG_STEP, right[0] if right else "the output", line[0].strip())
            steps.append(Step(line.start(), line.end(), None if same else fault))
        if finished and 0 < len(steps) < len(marked):
            fault = Fault(Kind.WRONG_STEP, marked[len(steps)], "the output")
            steps.append(Step(steps[-1].end, steps[-1].end, fault))
        return steps

    def form(self, variant: Variant) -> tuple[str, str]:
        """Describe any well-formed completion, whatever the problem, for guided decoding.

        Args:
            variant: Says whether there is markup.

        Returns:
            Regular expressions for the explanation and for the output. Each line of the first ends
            in a newline. The second starts with a space.
        """
        return r"(?:(?!Output:)[^\n]+\n)+", r" [^\n]+"
