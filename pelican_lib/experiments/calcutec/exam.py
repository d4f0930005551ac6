"""The prompts that every model is tested on, and what the baselines make of them."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from pelican_lib.calcutec import baselines
from pelican_lib.calcutec.bayes import BayesianReader
from pelican_lib.calcutec.prompts import Prompt, draw_prompts
from pelican_lib.calcutec.settings import Kind, Shape
from pelican_lib.calcutec.tasks import KINDS, MIN_INPUTS, SHAPES, draw_tasks
from pelican_lib.calcutec.world import World, make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.files.storage import digest

HEADLINE: tuple[Kind, Shape] = ("single", "branching-3")
MAX_PROMPTS = 1_000_000
VALIDATION_STREAM = 2**32  # above every seed, so that no test shares its draws

_drawn: dict[Settings, str] = {}  # the hash of each exam that `draw_exam` has given


@dataclass(frozen=True, eq=False)
class PromptSet:
    """The prompts of one kind, shape and count of shots. ``tasks`` numbers each one's task."""

    kind: Kind
    shape: Shape
    shots: int
    chain: bool
    tasks: list[int]
    prompts: list[Prompt]

    def first(self, tasks: int | None) -> "PromptSet":
        """The prompts of the first so many tasks, or of all."""
        if tasks is None or tasks > self.tasks[-1]:
            return self
        end = self.tasks.index(tasks)
        return replace(self, tasks=self.tasks[:end], prompts=self.prompts[:end])

    @cached_property
    def baselines(self) -> pd.DataFrame:
        """``floor``, with the credit that the Bayesian reader earns on each prompt."""
        reader = BayesianReader(self.prompts[0].task.inputs.world, self.kind, self.shape)
        posteriors = [round(reader.posterior(prompt), 9) for prompt in self.prompts]
        return self.floor.assign(bayes=[baselines.credit(each, 0.5) for each in posteriors])

    @cached_property
    def floor(self) -> pd.DataFrame:
        """A row for each prompt, with the credit that the overlap rule earns on it."""
        rule = baselines.last_step_overlap if self.chain else baselines.overlap
        return pd.DataFrame(
            {
                "format": "chain" if self.chain else "plain",
                "kind": self.kind,
                "shape": self.shape,
                "shots": self.shots,
                "task": self.tasks,
                "shares_atoms": [any(baselines.shared_atoms(prompt)) for prompt in self.prompts],
                "overlap": [rule(prompt) for prompt in self.prompts],
            }
        )


def draw_exam(settings: Settings) -> list[PromptSet]:
    """Draw the test prompts. No seed but the world's affects them, so its models share them.

    Args:
        settings: The run's settings. ``kinds``, ``shapes``, ``shots`` and ``chain_shots`` choose
            the tests, and ``tasks`` and ``queries`` their size.

    Returns:
        A prompt_set of ``prompts`` for each kind, shape, format and count of shots.

    Example:
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> exam = stages.draw_exam(Settings(profile="smoke"))
        >>> [(prompt_set.shots, prompt_set.chain, len(prompt_set.prompts)) for prompt_set in exam]
        [(0, False, 8), (4, False, 8), (16, False, 8), (4, True, 8)]
    """
    world = make_world(settings)
    formats = [(shots, False) for shots in sorted(set(settings.shots))]
    formats += [(shots, True) for shots in sorted(set(settings.chain_shots))]
    cells = {
        (kind, shape): settings.headline_queries if (kind, shape) == HEADLINE else settings.queries
        for kind in settings.kinds
        for shape in settings.shapes
    }
    if sum(cells.values()) * settings.tasks * len(formats) > MAX_PROMPTS:
        raise PelicanError(
            f"A test has at most {MAX_PROMPTS:,} prompts. Lower 'tasks' or 'queries'."
        )
    # A small world may lack some kinds of task. If it lacks them all, `draw_prompt_set` says so.
    possible = [c for c in cells if _recent_tasks(world, *c, settings.tasks, world.seed)] or cells
    exam = [
        draw_prompt_set(world, kind, shape, shots, chain, settings.tasks, queries, world.seed)
        for (kind, shape), queries in cells.items()
        if (kind, shape) in possible
        for shots, chain in formats
    ]
    _drawn[settings] = exam_digest(exam)
    return exam


def planned_exam(settings: Settings) -> str:
    """The hash of these settings' exam. One that has been drawn is not drawn again."""
    if settings not in _drawn:
        draw_exam(settings)
    return _drawn[settings]


def draw_probe(settings: Settings) -> list[PromptSet]:
    """Validation prompts to watch during training: 16 plain shots, and 4 chains of thought."""
    tasks = settings.tasks if settings.probe_tasks is None else settings.probe_tasks
    if not tasks:
        return []
    world, sizes = make_world(settings), (tasks, settings.probe_queries or 2 * settings.queries)
    shots = (min(16, max(settings.shots)), False), (min(4, max(settings.chain_shots)), True)
    seed = world.seed + VALIDATION_STREAM
    return [draw_prompt_set(world, *HEADLINE, *each, *sizes, seed) for each in shots]


@lru_cache(maxsize=256)
def draw_prompt_set(
    world: World,
    kind: Kind,
    shape: Shape,
    shots: int,
    chain: bool,
    tasks: int,
    queries: int,
    seed: int,
) -> PromptSet:
    """A set with fewer tasks or queries is a part of the one with more."""
    numbers, prompts = [], []
    for number, task in enumerate(_recent_tasks(world, kind, shape, tasks, seed)):
        stream = [seed, 3, KINDS.index(kind), SHAPES.index(shape), shots, number]
        prompts += draw_prompts(task, shots, queries, np.random.default_rng(stream))
        numbers += [number] * queries
    if not prompts:
        raise PelicanError(
            f"This world has no {kind} task with {MIN_INPUTS} {shape} inputs in each class. "
            "Raise 'atoms' or 'held_out_share', or shorten 'kinds' or 'shapes'."
        )
    return PromptSet(kind, shape, shots, chain, numbers, prompts)


def exam_digest(prompt_sets: list[PromptSet]) -> str:
    """A hash of every prompt and its answer."""
    return digest([_prompt_set_digest(prompt_set) for prompt_set in prompt_sets])


_recent_tasks = lru_cache(maxsize=32)(draw_tasks)


@lru_cache(maxsize=256)
def _prompt_set_digest(prompt_set: PromptSet) -> str:
    return digest([(p.tokens(chain=prompt_set.chain), p.query.label) for p in prompt_set.prompts])
