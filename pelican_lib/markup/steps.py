"""What the verifier finds: the steps of a completion, and what is wrong with one."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """The ways in which a step goes wrong."""

    WRONG_LENGTH = "wrong_length"
    MISREAD_DIGIT = "misread_digit"
    WRONG_ADDENDS = "wrong_addends"
    WRONG_SUM = "wrong_sum"
    WRONG_CARRY = "wrong_carry"
    WRONG_DIGIT_WRITTEN = "wrong_digit_written"
    SKIPPED_POSITION = "skipped_position"
    EXTRA_POSITION = "extra_position"
    SPURIOUS_FINAL_CARRY = "spurious_final_carry"
    MISSING_FINAL_CARRY = "missing_final_carry"
    WRONG_SPLIT = "wrong_split"
    WRONG_ORDER = "wrong_order"
    WRONG_UNIT = "wrong_unit"
    WRONG_COUNT = "wrong_count"
    WRONG_STEP = "wrong_step"  # of a task that names no kinds of its own
    WRONG_ANSWER = "wrong_answer"  # with no explanation to say why
    OUTPUT_DISAGREES = "output_disagrees"
    LOOP = "loop"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    UNREADABLE = "unreadable"

    @property
    def label(self) -> str:
        """The kind's name in tables and sentences."""
        return self.replace("_", " ")


@dataclass(frozen=True)
class Fault:
    """What is wrong with a step. ``position`` is a digit's letter, where the task has those."""

    kind: Kind
    expected: str = ""
    found: str = ""
    position: str | None = None


@dataclass(frozen=True)
class Step:
    """A stretch of a completion, and its fault if it has one. A step left out has no width."""

    start: int
    end: int
    fault: Fault | None = None


def phrasing(*alternatives: str) -> re.Pattern[str]:
    """Compile the ways to say one thing. A space stands for a short run of white space.

    Every repetition in these patterns is bounded, so that reading takes linear time on any text.
    """
    pattern = "|".join(alternatives).replace(" ?", r"\s{0,8}").replace(" ", r"\s{1,8}")
    return re.compile(pattern, re.ASCII)


def captured(match: re.Match[str]) -> list[str]:
    """The groups of whichever alternative matched."""
    return [group for group in match.groups() if group is not None]
