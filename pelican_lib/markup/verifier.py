"""Score a completion, and find its first wrong step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pelican_lib import thinking
from pelican_lib.markup.sections import find_sections, marked_answer, straighten, undecorate
from pelican_lib.markup.steps import Fault, Kind, Step
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

Status = Literal["right", "wrong", "empty", "truncated"]
_LONGEST_CYCLE = 200  # in words: a few steps of a rationale


@dataclass(frozen=True)
class Review:
    """The verdict on one completion.

    ``status`` is the paper's exact match, and ``tolerant`` also reads a chat model's answer.
    ``steps`` ends with the output. A right answer can still have a wrong step.
    """

    status: Status
    tolerant: bool
    answer: list[str]
    steps: list[Step]

    @property
    def correct(self) -> bool:
        return self.status == "right"

    @property
    def first_wrong(self) -> Step | None:
        return next((step for step in self.steps if step.fault), None)

    @property
    def fault(self) -> Fault | None:
        return self.first_wrong.fault if self.first_wrong else None


def verify(
    task: Task[Any],
    problem: Any,
    completion: str,
    variant: Variant | None = None,
    *,
    cut_off: bool = False,
) -> Review:
    """Review any text. ``cut_off`` says that the model ran out of tokens.

    Without a ``variant``, the text itself shows whether it has an explanation. Thinking is
    neither explanation nor answer.
    """
    right, parts = task.answer(problem), thinking.split(completion)
    completion, cut_off = parts.blanked, cut_off or parts.unfinished
    if not completion.strip():
        status: Status = "truncated" if cut_off else "empty"
        return Review(status, False, [], [Step(0, len(completion), Fault(Kind(status)))])
    text = straighten(undecorate(completion))
    explanation, output = _parts(task, problem, text, variant, cut_off)
    strict = (
        output if text == completion else _parts(task, problem, completion, variant, cut_off)[1]
    )
    last = output or explanation
    if last and not cut_off and (marked := marked_answer(completion, last)):
        if explanation and not output:
            explanation = slice(explanation.start, marked.start)
        output = marked
    steps = [] if explanation is None else _explained(task, problem, text, explanation, output)
    # The end of the budget harms an answer only if the answer is the last thing written.
    cut_off = cut_off and (output is None or output.stop == len(text))
    if output is None:
        return Review("truncated", False, [], _unfinished(text, steps))

    answer = [] if strict is None else task.read_strictly(completion[strict])
    meant = answer if answer == right else task.read_loosely(text[output])
    explained = bool(steps) and steps[0].start < output.start
    fault = _check_output(task, problem, meant, explained, cut_off)
    if not fault and answer != right:
        fault = Fault(Kind.UNREADABLE, "the answer alone", "the answer among other text")
    written = text[output]
    start = output.start + len(written) - len(written.lstrip())
    steps.append(Step(start, start + len(written.strip()), fault))
    steps.sort(key=lambda step: step.start)
    status = "truncated" if cut_off else "right" if answer == right else "wrong"
    return Review(status, meant == right and not cut_off, answer, steps)


def accepts(task: Task[Any], problem: Any, so_far: str, line: str) -> bool:
    """Whether ``line`` is a right next step after the right steps ``so_far``.

    The output is a step too.
    """
    if "Output:" in so_far + line:
        return verify(task, problem, so_far + line).fault is None
    steps = task.check(problem, straighten(so_far + line), False)
    return any(step.start >= len(so_far) for step in steps) and not any(s.fault for s in steps)


def _parts(
    task: Task[Any], problem: Any, text: str, variant: Variant | None, cut_off: bool
) -> tuple[slice | None, slice | None]:
    """The explanation and the output. The prompt held the label of whichever comes first."""
    found = find_sections(text)
    opening = text[found.opening]
    if found.output is not None:
        return found.explanation or (found.opening if opening.strip() else None), found.output
    if found.explanation is not None:
        return found.explanation, found.opening if opening.strip() else None
    if variant and not variant.explains_first:
        return None, found.opening
    explaining = (variant and cut_off) or task.check(problem, opening, False)
    return (found.opening, None) if explaining else (None, found.opening)


def _explained(
    task: Task[Any], problem: Any, text: str, explanation: slice, output: slice | None
) -> list[Step]:
    written, start = text[explanation], explanation.start
    finished = output is not None and output.start > start
    steps = task.check(problem, written, finished)
    if not steps and written.strip():
        unread = Fault(Kind.UNREADABLE, "steps in the prompt's wording", "none")
        steps = [Step(len(written) - len(written.lstrip()), len(written.rstrip()), unread)]
    return [replace(step, start=start + step.start, end=start + step.end) for step in steps]


def _unfinished(text: str, steps: list[Step]) -> list[Step]:
    """The steps of an explanation that never reaches its output."""
    end = len(text.rstrip())
    if steps and steps[-1].fault and not text[steps[-1].start :].count("\n"):
        whole = text[steps[-1].start : steps[-1].end].endswith(".")
        if not whole or steps[-1].fault.kind is Kind.UNREADABLE:  # it was cut off as it went
            steps = steps[:-1]
    words = text.split()
    circling = " ".join(words[len(words) - _cycling(words) :])
    for index, step in enumerate(steps):
        if step.fault:
            repeated = " ".join(text[step.start : step.end].split())
            earlier = any(
                repeated == " ".join(text[s.start : s.end].split()) for s in steps[:index]
            )
            if earlier and repeated in circling:
                fault = Fault(Kind.LOOP, "a new step", "the same steps", step.fault.position)
                steps[index] = replace(step, fault=fault)
            break
    start = min(steps[-1].end, end) if steps else 0
    return [*steps, Step(start, end, Fault(Kind.TRUNCATED, "an output", "none"))]


def _check_output(
    task: Task[Any], problem: Any, found: list[str], explained: bool, cut_off: bool
) -> Fault | None:
    right = task.answer(problem)
    if found == right and not cut_off:
        return None
    if len(found) >= 2 * len(right) and _cycling(found) >= max(len(right), 24):
        return Fault(Kind.LOOP, f"{len(right)} symbols", f"{len(found)}, going round")
    if cut_off and found[:-1] == right[: max(len(found) - 1, 0)]:  # its last may be half written
        return Fault(Kind.TRUNCATED, f"{len(right)} symbols and an end", f"{len(found)}")
    pairs = enumerate(zip(right, found, strict=False))
    index = next((i for i, (a, b) in pairs if a != b), min(len(right), len(found)))
    kind = Kind.OUTPUT_DISAGREES if explained else Kind.WRONG_ANSWER
    return Fault(
        kind, _excerpt(right, index), _excerpt(found, index), task.position(problem, index)
    )


def _excerpt(symbols: list[str], index: int) -> str:
    """The symbols around a difference, and how many there are in all."""
    symbols = [symbol[:20] for symbol in symbols]
    if len(symbols) <= 16:
        return " ".join(symbols) or "nothing"
    start, end = max(index - 3, 0), index + 3
    shown = ["…"] * (start > 0) + symbols[start:end] + ["…"] * (end < len(symbols))
    return f"{' '.join(shown)} of {len(symbols)} in all"


def _cycling(words: Sequence[str]) -> int:
    """How many of the last words repeat one cycle, three times at least. The very last word may
    be cut short, and is not compared."""
    last, best = len(words) - 2, 0
    for period in range(1, min(_LONGEST_CYCLE, len(words) // 3) + 1):
        at = last
        while at >= period and words[at] == words[at - period] and last - at < 10 * _LONGEST_CYCLE:
            at -= 1
        if last - at >= 2 * period:
            best = max(best, last - at + period + 1)
    return best
