"""The playground of a trained model, alone or beside others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pelican_lib.calcutec import prompts, tasks
from pelican_lib.errors import PelicanError
from pelican_lib.markup.variants import Variant
from pelican_lib.playground import assets
from pelican_lib.playground.box import Playground, table
from pelican_lib.storage import digest
from pelican_lib.testbed.languages import Calcutec, Commands, Sums
from pelican_lib.testbed.model import Model

TASKS, QUERIES, SHOTS = 6, 8, 16
_CORPORA = {"stable": "stable pronouns", "unstable": "unstable pronouns", "none": "no pronouns"}
_COMMANDS = {
    "A long command": "jump around left twice after run around right twice",
    "A short one": "walk twice and look left",
    "A phrase that it never read": "walk around left thrice",
}


def playground(*models: Model) -> Playground:
    """The models must be of one task, and for Calcutec of one world."""
    first, named = models[0], {name_of(model): model for model in models}
    if any(type(model.language) is not type(first.language) for model in models):
        raise PelicanError("Models can share a playground only if they share their task.")
    if isinstance(first.language, Calcutec):
        return _calcutec(first, first.language, named)
    if isinstance(first.language, Sums):
        lettered = [model for model in models if Variant(str(model.arm)).markup] or models
        most = min(getattr(model.language, "most", 0) for model in lettered)
        trained = first.record.settings["training_digits"]
        return _markup("sum", _sums(most, trained), named, most)
    if isinstance(first.language, Commands):
        return _markup("command", _COMMANDS, named)
    raise PelicanError("There are playgrounds for Calcutec, addition and SCAN alone.")


def name_of(model: Model) -> str:
    """A name that only these weights have."""
    return digest(assets.weights(model, "").encode())


def _sums(most: int, trained: int) -> dict[str, str]:
    def of_length(digits: int) -> str:
        return " + ".join((each * 8)[:digits] for each in ("31415926535897", "27182818284590"))

    return {
        "Longer than in training": of_length(min(trained + 3, most)),
        "As short as in training": of_length(trained),
        f"{most} digits": of_length(most),
        "A carry all the way": f"{'9' * min(most, 30)} + 1",
    }


def _markup(
    kind: str, examples: dict[str, str], named: dict[str, Model], most: int = 0
) -> Playground:
    players, text = [], next(iter(examples.values()))
    still = {"Input": text}
    for name, model in named.items():
        variant = Variant(str(model.arm))
        flags = {"markup": variant.markup, "rationale": variant.explains_first}
        flags["inverted"] = variant is Variant.INVERTED
        flags["tagged"] = model.record.settings.get("notation") == "tagged"
        players.append({"name": name, "label": variant.label.capitalize(), "variant": flags})
        still[variant.label.capitalize()] = model.ask(text).completion
    spec = {"kind": kind, "most": most, "models": players, "examples": examples}
    return Playground(spec, table(still), named)


def _calcutec(first: Model, language: Calcutec, named: dict[str, Model]) -> Playground:
    world = language.world
    if any(
        getattr(each.language, "world", world).rules != world.rules or each.words != first.words
        for each in named.values()
    ):
        raise PelicanError("Models can share a playground only if they share their world.")
    drawn = tasks.draw_tasks(world, "single", "branching-3", TASKS, world.seed)
    shown = [_task(task, np.random.default_rng(number)) for number, task in enumerate(drawn)]
    # The page opens on the first task whose first query the model proves.
    shown.sort(key=lambda task: {*first.check(opening(task))["status"]} != {"rule"})
    labels = _apart([_CORPORA[model.record.settings["pronouns"]] for model in named.values()])
    spec = {
        "kind": "prompt",
        "words": first.words,
        "rules": [[f"x{atom}" for atom in (*r.antecedents, r.consequent)] for r in world.rules],
        "room": language.room,
        "tasks": shown,
        "models": [{"name": n, "label": label} for n, label in zip(named, labels, strict=True)],
    }
    text = opening(shown[0])
    checked = ", ".join(f"{row.step} ({row.status})" for row in first.check(text).itertuples())
    return Playground(spec, table({"Prompt": text, "The model's steps": checked}), named)


def opening(task: dict[str, Any]) -> str:
    """The prompt that a task starts with: four chains of thought, and a query."""
    return " ; ".join([*task["demonstrations"][:4], task["queries"][0]])


def _task(task: tasks.Task, rng: np.random.Generator) -> dict[str, Any]:
    """Every two demonstrations hold both classes. No query is among the first four."""
    labels = [int(label) for _ in range(SHOTS // 2) for label in rng.permutation(2)]
    first = prompts.draw_example(task, 0, rng)
    shown = tuple(prompts.draw_example(task, label, rng, unlike=first.number) for label in labels)
    queries = [first, *(prompts.draw_example(task, i % 2, rng) for i in range(1, QUERIES))]
    queries = [query for query in queries if query.number not in [e.number for e in shown[:4]]]
    return {
        "name": "r1 is x{}, r2 is x{}".format(*(atoms[0] for atoms in task.classes)),
        "demonstrations": prompts.Prompt(task, shown, first, False)
        .text(chain=True)
        .split(" ; ")[:-1],
        "queries": [prompts.Prompt(task, (), query, False).text() for query in queries],
    }


def _apart(labels: Sequence[str]) -> list[str]:
    return [f"{x} ({i})" if labels.count(x) > 1 else x for i, x in enumerate(labels, 1)]
