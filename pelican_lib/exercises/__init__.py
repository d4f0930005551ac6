"""Tell a student whether an exercise is solved."""

import copy
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.exercises.cases import EXERCISES
from pelican_lib.settings import suggestion

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 16
_brief.maxstring = _brief.maxother = 160


@dataclass(frozen=True, repr=False)
class Mark:
    """A notebook shows its ``remark``."""

    right: bool
    remark: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.remark


def check(attempt: Callable[..., Any]) -> Mark:
    """Try a function on the cases of the exercise that has its name.

    Args:
        attempt: Your answer, named as in the exercise.

    Returns:
        A mark, which is true if every case is right, and prints the first that is not.

    Example:
        >>> from pelican_lib.exercises import check
        >>> def ascending(items, markup): ...
        >>> check(ascending)
        Not yet: ascending returns nothing.
    """
    name = getattr(attempt, "__name__", "")
    if name not in EXERCISES:
        raise PelicanError(f"No exercise asks for {name!r}. {suggestion(name, EXERCISES)}")
    cases = list(EXERCISES[name]())
    for arguments, expected in cases:
        found = attempt(*copy.deepcopy(arguments))
        if found is None:
            return Mark(False, f"Not yet: {name} returns nothing.")
        if not _same(found, expected):
            call = f"{name}({', '.join(map(_brief.repr, arguments))})"
            return Mark(
                False, f"Not yet: {call}\ngives {_brief.repr(found)}, not {_brief.repr(expected)}."
            )
    return Mark(True, f"Right, in all {len(cases)} cases.")


def _same(found: Any, expected: Any) -> bool:
    if isinstance(expected, str | set):
        return isinstance(found, type(expected)) and found == expected
    try:
        return np.shape(found) == np.shape(expected) and np.allclose(found, expected, atol=1e-6)
    except (TypeError, ValueError):  # it is not made of numbers
        return False
