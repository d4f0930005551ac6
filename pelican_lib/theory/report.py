"""What ``pelican bound`` computes and prints."""

from collections.abc import Mapping
from pathlib import Path

from pelican_lib.theory.identity import split
from pelican_lib.theory.world_file import read_world

_MEANINGS = {
    "log_likelihood": "the reader's score on the labels: the sum of the next five",
    "prior_term": "how rare the target is",
    "label_term": "how unsure the target itself is of labels and delimiters",
    "input_term": "how far the inputs point to the target",
    "posterior_gap": "doubt about the target that is left at the end",
    "delimiter_gap": "the reader's surprise at the delimiters",
}


def bound_file(path: Path | str, encoding: str | None = None) -> dict[str, float]:
    """The six terms for a file's world and prompt: sums over the examples, in nats."""
    world, examples = read_world(path, encoding)
    return split(world, world.encode(examples)).totals()


def describe(result: Mapping[str, float]) -> str:
    """The terms with their meanings, and the bound that they give."""
    width = max(len(f"{value:.6f}") for value in result.values())
    lines = [f"{name:15} {result[name]:z{width}.6f}  {text}" for name, text in _MEANINGS.items()]
    bound = result["prior_term"] + result["label_term"] + result["input_term"]
    slack = result["posterior_gap"] + result["delimiter_gap"]
    return "\n".join(
        [
            *lines,
            "",
            f"Theorem 4.1 drops the two gaps: log_likelihood >= {bound:z.6f}, with {slack:z.6f} "
            "to spare.",
            "Each figure is a sum over the examples, in nats.",
        ]
    )
