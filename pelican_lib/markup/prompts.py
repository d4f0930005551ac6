"""Lay out demonstrations and a query in the paper's format."""

import contextlib
import re
from pathlib import Path
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.files.textfiles import read_text
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

MAX_PROMPT_BYTES = 1_000_000


def solution(task: Task[Any], problem: Any, variant: Variant) -> str:
    """The right completion: all that follows the query."""
    output = task.output(problem, variant.markup)
    explanation = "\n".join(task.explanation(problem, variant.markup))
    if variant.explains_first:
        return f"\n{explanation}\nOutput: {output}"
    if variant is Variant.INVERTED:
        return f" {output}\nExplanation:\n{explanation}"
    return f" {output}"


def query(task: Task[Any], problem: Any, variant: Variant, number: int) -> str:
    """An example as far as the model's first word. It never ends in a space."""
    opening = "Explanation:" if variant.explains_first else "Output:"
    return f"Example {number}:\nInstruction: {task.instruction(problem, variant.markup)}\n{opening}"


def worked_examples(task: Task[Any], variant: Variant) -> str:
    """The task's demonstrations in our wording."""
    return "\n\n".join(
        query(task, problem, variant, number) + solution(task, problem, variant)
        for number, problem in enumerate(task.demonstrations(), 1)
    )


def prompt(task: Task[Any], problem: Any, variant: Variant, examples: str | None = None) -> str:
    """The worked ``examples``, by default ours, and then the query."""
    examples = worked_examples(task, variant) if examples is None else examples.rstrip()
    number = len(re.findall(r"^Instruction:", examples, re.MULTILINE)) + 1
    return f"{examples}\n\n{query(task, problem, variant, number)}"


def stop_strings(variant: Variant, chat: bool = False) -> tuple[str, ...]:
    """What ends the output. A chat model may leave blank lines within its answer."""
    next_example = ("\nExample ", "\nInstruction:")
    if chat:
        return next_example
    return ("\n\n", *next_example) if variant.explains_first else ("\n",)


def variant_of(task: Task[Any], examples: str) -> Variant | None:
    """The variant that worked examples are in, or ``None`` if they show no output."""
    outputs = re.findall(r"^Output:(.*)", examples, re.MULTILINE)
    if not outputs:
        return None
    markup = 2 * sum(bool(re.search(task.markup_pattern, line)) for line in outputs) > len(outputs)
    labels = re.findall(r"^(Explanation|Output):", examples, re.MULTILINE)
    if labels[0] == "Explanation":
        return Variant.BOTH if markup else Variant.RATIONALE_ONLY
    if not markup:
        return Variant.NEITHER
    return Variant.INVERTED if "Explanation" in labels else Variant.MARKUP_ONLY


def shows(task: Task[Any], examples: str) -> bool:
    """Whether one of the examples' instructions is a problem of this task."""
    for instruction in re.findall(r"^Instruction:(.*)", examples, re.MULTILINE):
        with contextlib.suppress(PelicanError):
            task.parse(instruction)
            return True
    return False


def read_examples(path: Path) -> str:
    """Worked examples from a user's text file."""
    text, assumed = read_text(path, MAX_PROMPT_BYTES)
    if assumed:  # a run has no setting for the encoding, and a wrong one would change the prompt
        raise PelicanError(f"The prompt file {path} is not Unicode. Save it as UTF-8.")
    return text
