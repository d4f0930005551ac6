"""Calcutec's playground: a few tasks of one world, and the prompt that it opens on."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from pelican_lib.calcutec import prompts, tasks
from pelican_lib.calcutec.world import World
from pelican_lib.playground.assets import Trained
from pelican_lib.playground.box import Playground, table

TASKS, QUERIES, SHOTS, OPENING_SHOTS = 6, 8, 16, 4
_CORPORA = {"stable": "stable pronouns", "unstable": "unstable pronouns", "none": "no pronouns"}


class Reasoner(Trained, Protocol):
    """A model that answers a prompt, and has its steps judged."""

    def ask_all(self, texts: Sequence[str]) -> Sequence[Any]:
        """Replies, each with its ``answer``."""

    def check(self, text: str) -> pd.DataFrame:
        """The ``step`` and ``status`` of each step that the model writes."""


def playground(world: World, room: int, named: Mapping[str, Reasoner]) -> Playground:
    """The first model is the one on show, and the rest are its controls."""
    first, *controls = named.values()
    drawn = tasks.draw_tasks(world, "single", "branching-3", TASKS, world.seed)
    shown = [_task(task, np.random.default_rng(number)) for number, task in enumerate(drawn)]
    shown.sort(key=lambda task: _merit(opening(task), first, controls), reverse=True)
    labels = _apart([_CORPORA[model.record.settings["pronouns"]] for model in named.values()])
    spec = {
        "kind": "prompt",
        "words": first.words,
        "rules": [[f"x{atom}" for atom in (*r.antecedents, r.consequent)] for r in world.rules],
        "room": room,
        "tasks": shown,
        "models": [{"name": n, "label": label} for n, label in zip(named, labels, strict=True)],
    }
    text = opening(shown[0])
    checked = ", ".join(f"{row.step} ({row.status})" for row in first.check(text).itertuples())
    return Playground(spec, table({"Prompt": text, "The model's steps": checked}), named)


def opening(task: dict[str, Any]) -> str:
    """The prompt that a task starts with: a few chains of thought, and a query of class r1."""
    return " ; ".join([*task["demonstrations"][:OPENING_SHOTS], task["queries"][0]])


def _merit(text: str, first: Reasoner, controls: Sequence[Reasoner]) -> tuple[int, bool, int]:
    """A good opening is one that the model proves, flipped or not, and that its controls fail."""
    flipped = " ".join({"r1": "r2", "r2": "r1"}.get(word, word) for word in text.split())

    def right_answers(model: Reasoner) -> int:
        as_given, as_flipped = model.ask_all([text, flipped])
        return (as_given.answer == "r1") + (as_flipped.answer == "r2")

    is_proved = {*first.check(text)["status"]} == {"rule"}
    return right_answers(first), is_proved, -sum(map(right_answers, controls))


def _task(task: tasks.Task, rng: np.random.Generator) -> dict[str, Any]:
    """Every two demonstrations hold both classes. No query is among the opening's."""
    labels = [int(label) for _ in range(SHOTS // 2) for label in rng.permutation(2)]
    first = prompts.draw_example(task, 0, rng)
    shown = tuple(prompts.draw_example(task, label, rng, unlike=first.number) for label in labels)
    queries = [first, *(prompts.draw_example(task, i % 2, rng) for i in range(1, QUERIES))]
    taken = {example.number for example in shown[:OPENING_SHOTS]}
    whole = prompts.Prompt(task, shown, first, False).text(chain=True)
    return {
        "atoms": [f"x{atom}" for (atom,) in task.classes],
        "demonstrations": whole.split(" ; ")[:-1],
        "queries": [
            prompts.Prompt(task, (), query, False).text()
            for query in queries
            if query.number not in taken
        ],
    }


def _apart(labels: Sequence[str]) -> list[str]:
    return [f"{x} ({i})" if labels.count(x) > 1 else x for i, x in enumerate(labels, 1)]
