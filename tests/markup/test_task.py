from random import Random

from pelican_lib.markup.measures import measure
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify


class Parity(Task):
    def draw(self, length, rng):
        return [rng.randrange(2) for _ in range(length)]

    def instruction(self, problem, markup):
        return " ".join(map(str, problem))

    def output(self, problem, markup):
        return "odd" if sum(problem) % 2 else "even"


def test_a_problem_with_an_answer_of_one_symbol_has_the_length_it_was_drawn_with():
    task = Parity()
    problems = task.problems(40, Random(0)) + task.problems(5, Random(1))
    rows = [measure(task, p, Variant.NEITHER, verify(task, p, "odd")) for p in problems]
    assert [row["length"] for row in rows] == [len(problem) for problem in problems]
    assert vars(task) == vars(Parity())  # so its records have the same identity
