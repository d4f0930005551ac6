"""What a run will ask: a task in one variant, with its worked examples and its problems."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup.settings import PromptingSettings, Settings
from pelican_lib.files.storage import digest
from pelican_lib.inference.interface import Completion, before_stop
from pelican_lib.markup import authors, prompts
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.measures import measure
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify
from pelican_lib.settings import plugins


def guess_tokens(text: str) -> int:
    """For a server's unknown tokenizer. Spaced digits and capitals take many tokens."""
    return math.ceil(0.6 * len(text))


@dataclass(frozen=True)
class Condition:
    """One row of Table 1. ``examples`` of ``None`` are the task's own."""

    task: Task[Any]
    variant: Variant
    problems: list[Any]
    examples: str | None = None

    @property
    def prompts(self) -> list[str]:
        examples = self.examples or prompts.worked_examples(self.task, self.variant)
        return [prompts.prompt(self.task, p, self.variant, examples) for p in self.problems]

    @property
    def opening(self) -> str:
        """The line break after ``Explanation:``, if the examples have one. We write it ourselves.

        Some tokenizers hold the colon and the break as one piece. A prompt that ended at the
        colon would then end in a token that no example shows there.
        """
        breaks = self.examples is None or "Explanation:\n" in self.examples
        return "\n" if self.variant.explains_first and breaks else ""

    @property
    def opened_prompts(self) -> list[str]:
        """What a model that continues text is given."""
        return [prompt + self.opening for prompt in self.prompts]

    @property
    def solutions(self) -> list[str]:
        """The right completions, as far as the end of the output."""
        whole = (prompts.solution(self.task, problem, self.variant) for problem in self.problems)
        return [before_stop(text, prompts.stop_strings(self.variant)) for text in whole]

    def token_limit(self, count_tokens: Callable[[str], int]) -> int:
        """One limit for all the problems, so that it tells the model nothing about any."""
        wordier = self.examples is not None and self.variant.explains_first
        return round(max(map(count_tokens, self.solutions)) * (2.5 if wordier else 1.25)) + 16

    def outcomes(self, completions: Sequence[Completion]) -> pd.DataFrame:
        """Score and verify a completion of each problem."""
        rows = []
        for problem, completion in zip(self.problems, completions, strict=True):
            cut_off = completion.finish == "length"
            text = self.opening + completion.text.removeprefix(self.opening)
            review = verify(self.task, problem, text, self.variant, cut_off=cut_off)
            rows.append(
                measure(self.task, problem, self.variant, review)
                | {
                    "tokens": completion.tokens,
                    "reasoning_tokens": completion.reasoning_tokens,
                    "instruction": self.task.instruction(problem, self.variant.markup),
                    "completion": text,
                    "thinking": completion.thinking,
                }
            )
        return pd.DataFrame(rows)


def named_task(settings: PromptingSettings, name: str) -> Task[Any]:
    """SCAN or addition, as the settings shape it, or a researcher's own task."""
    if plugins.is_own(name):
        return plugins.resolve(name, {}, Task)
    if name == "scan":
        return Scan(settings.seed if settings.rename else None)
    return Addition(settings.shortest, settings.longest)


def own_conditions(
    settings: PromptingSettings, tasks: Sequence[Task[Any]] | None = None
) -> list[Condition]:
    """Each variant of each task in its own wording. A task's variants share their problems."""
    found = []
    for task in tasks or [named_task(settings, name) for name in dict.fromkeys(settings.tasks)]:
        problems = task.problems(settings.problems, Random(settings.seed))
        found += [Condition(task, v, problems) for v in dict.fromkeys(settings.variants)]
    return found


def plan(settings: Settings, tasks: Sequence[Task[Any]] | None = None) -> list[Condition]:
    """The conditions of a run. ``tasks`` of the reader's own take the place of the named ones."""
    if settings.prompt_file:
        examples = prompts.read_examples(Path(settings.prompt_file))
        tasks = tasks or [named_task(settings, n) for n in (*settings.tasks, "scan", "addition")]
        task = next((task for task in tasks if prompts.shows(task, examples)), tasks[0])
        variant = prompts.variant_of(task, examples) or settings.variants[0]
        return [replace(own_conditions(settings, [task])[0], variant=variant, examples=examples)]
    found = own_conditions(settings, tasks)
    if settings.wording == "ours":
        return found
    if not (found := [c for c in found if c.variant in authors.PUBLISHED]):
        raise PelicanError(f"The authors have prompts only for {', '.join(authors.PUBLISHED)}.")
    files = (authors.prompt_file(c.task.name, c.variant).fetch() for c in found)
    return [
        replace(c, examples=prompts.read_examples(f)) for c, f in zip(found, files, strict=True)
    ]


def probe_steps(settings: Settings, condition: Condition) -> list[tuple[int, int]]:
    """The problems and steps to ask for after a right prefix, both counted from 0.

    There are none for a chat model, whose answer we can't start, nor in a wording that we can't
    write.
    """
    if settings.endpoint == "chat" or condition.examples or not condition.variant.explains_first:
        return []
    rng, chosen = Random(settings.seed), []
    for index, solution in enumerate(condition.solutions):
        steps = range(solution.count("\n"))
        chosen += [(index, step) for step in rng.sample(steps, min(settings.probes, len(steps)))]
    return chosen


def estimate(settings: Settings, conditions: Sequence[Condition]) -> str:
    """What a run will cost, in a sentence, before anything is sent."""
    requests = read = written = 0
    for condition in conditions:
        count = len(condition.problems) + len(probe_steps(settings, condition))
        limit = settings.max_new_tokens or condition.token_limit(guess_tokens)
        requests += count
        read += count * guess_tokens(condition.prompts[0])
        written += count * (limit + settings.reasoning_budget)
    return (
        f"This run makes {requests:,} requests. They hold about {read:,} tokens, most of them in "
        f"shared prefixes, and ask for at most {written:,}."
    )


def fingerprint(conditions: Sequence[Condition]) -> str:
    """A hash of every prompt."""
    return digest([condition.prompts for condition in conditions])


def unplanned(conditions: Sequence[Condition], planned: Sequence[Condition]) -> dict[str, str]:
    """A hash of the prompts and their answers, unless they are those that the settings make."""
    given, usual = (digest([(c.prompts, c.solutions) for c in x]) for x in (conditions, planned))
    return {} if given == usual else {"prompts": given}
