from pathlib import Path

import numpy as np
import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.exercises import check
from pelican_lib.exercises.cases import EXERCISES
from pelican_lib.publishing import chapters

SOURCES = chapters.sources(Path(__file__).parents[1])


def attempts(source):
    """The function that each cell of a chapter's exercises has checked, in order."""
    found = []
    for cell in chapters.read_chapter(source, "").cells:
        if cell.cell_type == "code" and cell.source.splitlines()[-1].startswith("check("):
            code = cell.source.replace("from pelican_lib.exercises import check", "")
            exec(code, {"check": found.append, "np": np})
    return found


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_each_starter_fails_and_each_solution_passes(source):
    found = attempts(source)
    assert found and len(found) % 2 == 0
    for starter, solution in zip(found[::2], found[1::2], strict=True):
        assert starter.__name__ == solution.__name__
        assert not check(starter) and check(solution), check(solution)


@pytest.mark.parametrize("name", EXERCISES)
def test_no_exercise_is_solved_by_a_constant(name):
    _, first = next(EXERCISES[name]())

    def constant(*arguments):
        return first

    constant.__name__ = name
    assert repr(check(constant)).startswith(f"Not yet: {name}(")


def test_a_mark_shows_the_case_that_failed():
    def lettered(number):
        return [number]

    assert repr(check(lettered)) == "Not yet: lettered(7)\ngives [7], not 'A 7'."
    with pytest.raises(PelicanError, match="No exercise asks for 'print'"):
        check(print)
