"""Work out an expression step by step, and merge the steps (the paper's Algorithms 2 and 3)."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

OPERATORS = "+*"


@dataclass(frozen=True)
class Expression:
    """Numbers, and the operators between them."""

    numbers: tuple[int, ...]
    operators: str

    def __str__(self) -> str:
        tail = (f" {o} {n}" for o, n in zip(self.operators, self.numbers[1:], strict=True))
        return f"{self.numbers[0]}{''.join(tail)}"

    def value(self, modulus: int) -> int:
        """The result, with products first."""
        total, product = 0, self.numbers[0]
        for operator, number in zip(self.operators, self.numbers[1:], strict=True):
            total, product = (
                (total, product * number) if operator == "*" else (total + product, number)
            )
        return (total + product) % modulus


@dataclass(frozen=True)
class Step:
    """``left operator right = result``. It replaces the number at ``index`` and the next."""

    index: int
    left: int
    operator: str
    right: int
    result: int


def work_out(expression: Expression, modulus: int, rng: Random) -> list[Step]:
    """Apply one operator at a time, in a random order but with every product before any sum."""
    numbers, operators, steps = list(expression.numbers), list(expression.operators), []
    while operators:
        operator = "*" if "*" in operators else "+"
        index = rng.choice([i for i, each in enumerate(operators) if each == operator])
        left, right = numbers[index : index + 2]
        result = (left * right if operator == "*" else left + right) % modulus
        steps.append(Step(index, left, operator, right, result))
        numbers[index : index + 2] = [result]
        del operators[index]
    return steps


def merge(steps: list[Step], probability: float, rng: Random) -> str:
    """Write the steps as equations. A step may absorb the one before, if it uses that result."""
    equations: list[tuple[str, int]] = []
    for previous, step in zip([None, *steps], steps, strict=False):
        left, right = str(step.left), str(step.right)
        if previous and rng.random() < probability:
            # The result sits at previous.index: an equal number elsewhere doesn't count.
            if previous.index == step.index:
                left = equations.pop()[0]
            elif previous.index == step.index + 1:
                right = equations.pop()[0]
        equations.append((f"{left} {step.operator} {right}", step.result))
    return _written(equations)


def merge_any(steps: list[Step], probability: float, rng: Random) -> str:
    """Like ``merge``, but a step may absorb any earlier one whose result it uses.

    This is how the prose of the paper's appendix G.1 can be read. Every pattern is then sometimes
    written as one equation.
    """
    equations: dict[int, tuple[str, int]] = {}
    made_by: list[int | None] = [None] * (len(steps) + 1)  # the step behind each number left
    for number, step in enumerate(steps):
        sides = [str(step.left), str(step.right)]
        for side, source in enumerate(made_by[step.index : step.index + 2]):
            if source is not None and rng.random() < probability:
                sides[side] = equations.pop(source)[0]
        equations[number] = (f" {step.operator} ".join(sides), step.result)
        made_by[step.index : step.index + 2] = [number]
    return _written(equations.values())


def _written(equations: Iterable[tuple[str, int]]) -> str:
    return " ".join(f"{expression} = {result} ." for expression, result in equations)


def single_step(expression: Expression, modulus: int) -> str:
    """The whole equation."""
    return f"{expression} = {expression.value(modulus)} ."


def can_merge_fully(operators: str) -> bool:
    """Whether multi-step data ever show this pattern as one equation, which is the test's form.

    Every product comes before any sum, so two separate runs of products can't share an equation.
    """
    return len(operators.replace("+", " ").split()) <= 1
