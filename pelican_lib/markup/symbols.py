"""An example as a list of symbols, for models that are trained from nothing.

A model that knows no English gains nothing from the sentences of a prompt, so a rationale here is
only their content.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from pelican_lib.markup.variants import Variant

START, PLUS, EQUALS, OUTPUT, END = SIGNS = ("^", "+", "=", ">", ".")

Steps = list[list[str]]


class Given(str):
    """A symbol that augmentation has made unpredictable. A model reads it, and isn't taught it."""


@dataclass(frozen=True)
class Example:
    """The symbols that a model is given, and those that it should write.

    ``steps`` are the pieces of the completion, as far as the end of its output.
    """

    prompt: list[str]
    completion: list[str]
    steps: Steps = field(default_factory=list)

    @property
    def taught(self) -> list[bool]:
        """Which symbols count in the loss."""
        return [False] * len(self.prompt) + [not isinstance(s, Given) for s in self.completion]


def arrange(
    instruction: list[str], rationale: Steps, output: Steps, variant: Variant, end: type[str] = str
) -> Example:
    """Put the parts in the variant's order, with the signs between them."""
    inverted = variant is Variant.INVERTED
    output[0].insert(0, OUTPUT)
    output[-1].append(end(EQUALS if inverted else END))
    steps = [*rationale, *output] if variant.explains_first else output
    after = [*rationale, [END]] if inverted else []
    return Example([START, *instruction, EQUALS], [*itertools.chain(*steps, *after)], steps)


def output_of(completion: Sequence[str]) -> str:
    """What stands between ``>`` and the next sign: nothing, if the model never got that far."""
    rest = completion[completion.index(OUTPUT) + 1 :] if OUTPUT in completion else []
    output = next((" ".join(rest[:i]) for i, symbol in enumerate(rest) if symbol in SIGNS), "")
    return output.replace("'", "")  # the prime of a second part's counter
