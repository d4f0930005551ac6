"""What training from nothing needs of a task, for our two and for a researcher's own."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup.trained import data
from pelican_lib.experiments.markup.trained.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.markup import plain_words
from pelican_lib.markup.symbols import END, EQUALS, Example
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant
from pelican_lib.settings import plugins

MOST_EXAMPLES = 1_000_000  # a longer run meets them again
MOST_SYMBOLS = 50_000
LOSS_BATCHES = 4


class Course:
    """Addition or SCAN, in the symbols that were made for them."""

    ends: tuple[str, ...] = (END, EQUALS)  # the second ends the inverted output

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @cached_property
    def symbols(self) -> list[str]:
        """The vocabulary. A symbol's place is its token id."""
        return data.symbols(self.settings)

    def examples(self, variant: Variant, stream: str) -> Iterator[Example]:
        """Short examples without end."""
        return data.training_examples(self.settings, variant, stream)

    def batch_size(self, variant: Variant) -> int:
        """The count of examples that gives this variant as many tokens as any other."""
        return data.batch_size(self.settings, variant)

    def training_count(self, variant: Variant) -> int:
        """How many examples are written for a run."""
        return min(self.settings.steps * self.batch_size(variant), MOST_EXAMPLES)

    def test(self) -> list[Any]:
        """The test's problems, from short to long."""
        return data.held_out_problems(self.settings)

    def validation(self) -> dict[str, list[Any]]:
        """What the training curves are measured on."""
        return data.validation_problems(self.settings)

    def write(self, problem: Any, variant: Variant) -> Example:
        """A problem as the test states it."""
        return data.write(problem, variant)

    def is_right(self, problem: Any, completion: list[str]) -> bool:
        """The exact match, without the markup."""
        return data.is_right(problem, completion)

    def length(self, problem: Any) -> int:
        """What the results are grouped by."""
        return data.length(problem)

    def fingerprint(self) -> str:
        """A hash of the test, and of the start of the training examples."""
        return data.fingerprint(self.settings)


class OwnCourse(Course):
    """A ``Task`` in its own words. Each problem is held beside the length that it was drawn at."""

    ends = (plain_words.END, plain_words.GO)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.task: Task[Any] = plugins.resolve(settings.task, {}, Task)

    @cached_property
    def symbols(self) -> list[str]:
        """Every word of the run. One that only the test has keeps its random embedding."""
        words: set[str] = set()
        problems = [*self.test(), *itertools.chain(*self.validation().values())]
        for variant in self.settings.variants:
            counts = {"training": self.training_count(variant)}
            counts["loss"] = LOSS_BATCHES * self.batch_size(variant)
            streams = (itertools.islice(self.examples(variant, s), n) for s, n in counts.items())
            for example in itertools.chain((self.write(p, variant) for p in problems), *streams):
                words.update(example.prompt, example.completion)
                if len(words) > MOST_SYMBOLS:
                    raise PelicanError(
                        f"The task has over {MOST_SYMBOLS:,} words. Put spaces between digits."
                    )
        return [*plain_words.SIGNS, *sorted(words - set(plain_words.SIGNS))]

    def examples(self, variant: Variant, stream: str) -> Iterator[Example]:
        rng, longest = self._random(stream), self.settings.longest_trained
        while True:
            length = max(rng.randint(1, longest) for _ in range(2))  # as for sums
            yield self.write((length, self.task.draw(length, rng)), variant)

    def batch_size(self, variant: Variant) -> int:
        def tokens(of: Variant) -> int:
            sample = itertools.islice(self.examples(of, "sizes"), 500)
            return sum(len(example.prompt) + len(example.completion) for example in sample)

        return round(self.settings.batch_size * tokens(Variant.BOTH) / tokens(variant))

    def test(self) -> list[Any]:
        count = self.settings.problems
        return [p for n in self.settings.lengths for p in self._draw("test", n, count)]

    def validation(self) -> dict[str, list[Any]]:
        lengths = {"short": self.settings.longest_trained, "long": max(self.settings.lengths)}
        count = min(self.settings.problems, 50)
        return {name: self._draw("validation", n, count) for name, n in lengths.items()}

    def write(self, problem: Any, variant: Variant) -> Example:
        return plain_words.write(self.task, problem[1], variant)

    def is_right(self, problem: Any, completion: list[str]) -> bool:
        return self.task.strip(plain_words.output_of(completion)) == self.task.answer(problem[1])

    def length(self, problem: Any) -> int:
        return problem[0]

    def fingerprint(self) -> str:
        variants = self.settings.variants
        shown = [e for v in variants for e in itertools.islice(self.examples(v, "training"), 100)]
        shown += [self.write(problem, Variant.NEITHER) for problem in self.test()]
        return digest([(example.prompt, example.completion) for example in shown])

    def _draw(self, stream: str, length: int, count: int) -> list[Any]:
        rng = self._random(f"{stream} {length}")
        return [(length, self.task.draw(length, rng)) for _ in range(count)]

    def _random(self, stream: str) -> Random:
        return Random(f"{self.settings.seed} {stream}")


def course_for(settings: Settings) -> Course:
    """The course of the task that the settings name."""
    if settings.notation == "terse":
        raise PelicanError(
            "No model can be trained in the notation 'terse'. Leave out the setting 'notation'."
        )
    return OwnCourse(settings) if plugins.is_own(settings.task) else Course(settings)
