"""What is public, and the API page that lists it. Any other name may change between releases."""

import inspect
import pkgutil

from pydantic import BaseModel

PUBLIC: dict[str, dict[str, list[str]]] = {
    "Ask a trained model": {
        "load": [],
        "testbed.model.Model": [
            "ask",
            "ask_all",
            "next_tokens",
            "log_probs",
            "proof",
            "check",
            "attention",
            "activations",
            "patch",
            "play",
        ],
    },
    "Run and compare experiments": {
        "run": [],
        "examine": [],
        "compare": [],
        "testbed.comparison.Comparison": ["plot", "save"],
        "records.open_record": [],
        "records.Record": [],
    },
    "Run Calcutec stage by stage": {
        "experiments.calcutec.settings.Settings": ["from_notebook"],
        "experiments.calcutec.stages.make_corpus": [],
        "experiments.calcutec.stages.train": [],
        "experiments.calcutec.stages.draw_exam": [],
        "experiments.calcutec.stages.evaluate": [],
        "experiments.calcutec.summaries.headline": [],
        "experiments.calcutec.summaries.slips": [],
        "experiments.calcutec.study.VARIANTS": [],
        "experiments.calcutec.study.missing": [],
    },
    "Change the Calcutec corpus": {
        "calcutec.process.Document": [],
        "calcutec.perturbations.register": [],
        "calcutec.perturbations.swap_pronouns": [],
        "calcutec.vocabulary.ARROW": [],
        "calcutec.process.Process": [],
        "calcutec.logic.Step": [],
        "calcutec.logic.Proof": [],
    },
    "Train your own model": {
        "training.recipes.Recipe": ["config", "build", "initialise", "optimizers"],
        "training.loop.train": [],
        "training.data.Sequences": ["from_lists"],
        "training.settings.TrainingSettings": [],
    },
    "Add a task with rationales and markup": {
        "markup.task.Task": [
            "draw",
            "instruction",
            "output",
            "explanation",
            "markup_pattern",
            "strip",
            "parse",
            "demonstrations",
            "problems",
            "length",
            "check",
            "form",
        ],
    },
    "Prompt a language model": {
        "inference.local.LocalModel": ["load", "score", "generate"],
        "inference.server.ServerModel": ["generate", "served", "reused"],
        "inference.server_settings.ServerSettings": [],
        "inference.interface.Completion": [],
        "inference.llama_cpp.serve": [],
        "inference.tokens.greedy": [],
        "inference.tokens.log_probabilities": [],
    },
    "Compute the bound": {
        "theory.world_file.read_world": [],
        "theory.world.World.encode": [],
        "theory.identity.split": [],
        "theory.identity.Terms": ["totals"],
    },
    "Work in a notebook": {
        "reporting.page.show_table": [],
        "reporting.page.show_figure": [],
        "exercises.check": [],
        "colab.keep_runs_on_drive": [],
    },
    "Handle errors": {
        "errors.PelicanError": [],
        "errors.UnavailableError": [],
    },
}
"""Under each heading, the names below ``pelican_lib``. A class has its public members."""


def names() -> dict[str, list[str]]:
    """Every public name in full, with its members."""
    return {
        f"pelican_lib.{name}": members
        for group in PUBLIC.values()
        for name, members in group.items()
    }


def page() -> str:
    """A section for each heading, with an autodoc directive for each name."""
    parts = []
    for heading, group in PUBLIC.items():
        parts.append(f"## {heading}")
        for name, members in group.items():
            parts.append(f"```{{eval-rst}}\n{_directive(f'pelican_lib.{name}', members)}\n```")
    return "\n\n".join(parts)


def _directive(name: str, members: list[str]) -> str:
    value = pkgutil.resolve_name(name)
    if inspect.isclass(value):
        signature = "(**values)" if issubclass(value, BaseModel) else ""  # not its many fields
        listed = f"\n   :members: {', '.join(members)}" if members else ""
        return f".. autoclass:: {name}{signature}{listed}"
    if not callable(value):
        return f".. autodata:: {name}\n   :no-value:"
    owner = pkgutil.resolve_name(name.rpartition(".")[0])
    return f".. {'automethod' if inspect.isclass(owner) else 'autofunction'}:: {name}"
