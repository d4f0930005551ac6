"""Any ``Task`` as symbols for a model that is trained from nothing: each of its words is one."""

from collections.abc import Sequence
from typing import Any

from pelican_lib.markup.symbols import Example
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

START, GO, LINE, OUTPUT, END = SIGNS = ("<start>", "<go>", "<line>", "<output>", "<end>")


def write(task: Task[Any], problem: Any, variant: Variant) -> Example:
    """The task's own instruction, rationale and output, in the variant's order."""
    lines = task.explanation(problem, variant.markup) if variant.explains else []
    rationale = [word for line in lines for word in (*line.split(), LINE)]
    output = [OUTPUT, *task.output(problem, variant.markup).split()]
    body = [*output, GO, *rationale] if variant is Variant.INVERTED else [*rationale, *output]
    return Example(prompt(task.instruction(problem, variant.markup)), [*body, END])


def prompt(instruction: str) -> list[str]:
    """An instruction as the model is given it."""
    return [START, *instruction.split(), GO]


def output_of(completion: Sequence[str]) -> str:
    """What stands between ``<output>`` and the next sign, if the model got that far."""
    rest = completion[completion.index(OUTPUT) + 1 :] if OUTPUT in completion else []
    return next((" ".join(rest[:i]) for i, symbol in enumerate(rest) if symbol in SIGNS), "")
