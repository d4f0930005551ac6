"""``pelican score``: the exact match and the first wrong step of each completion in a file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib import thinking
from pelican_lib.errors import PelicanError
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.completion_files import read_completions
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.task import Task
from pelican_lib.markup.verifier import Review, verify
from pelican_lib.settings import plugins

_TASKS: dict[str, Task[Any]] = {task.name: task for task in (Scan(), Addition())}
_ROWS_DESCRIBED = 10


@dataclass(frozen=True)
class Row:
    """A row of a file: its problem, its completion and the verifier's review."""

    problem: Any
    completion: str
    review: Review


def task_named(name: str) -> Task[Any]:
    """SCAN or addition, as the paper sets them, or a ``Task`` of your own as ``module:Class``."""
    return plugins.resolve(name.lower() if name.lower() in _TASKS else name, _TASKS, Task)


def review_file(task: Task[Any], path: Path, encoding: str | None = None) -> list[Row]:
    """Review every row of a table or of JSON Lines, in order."""
    return _review(task, path, read_completions(task, path, encoding))


def score_file(task: str, path: Path, encoding: str | None = None) -> dict[str, Any]:
    """The result that ``pelican score --json`` prints."""
    table = read_completions(task_named(task), path, encoding)
    rows, notes = _review(task_named(task), path, table), list(table.attrs["notes"])
    if thought := sum(bool(thinking.split(row.completion).thinking) for row in rows):
        notes.append(
            f"{thought} of the completions hold thinking, which was not scored. A model that "
            "thinks has a rationale under any prompt, so a prompt without one is no control."
        )
    statuses = Counter(row.review.status for row in rows)
    return {
        "task": task_named(task).name,
        "n": len(rows),
        "correct": statuses["right"],
        "tolerant": sum(row.review.tolerant for row in rows),
        "empty": statuses["empty"],
        "truncated": statuses["truncated"],
        "thinking": thought,
        "notes": notes,
        "items": [_item(row) for row in rows],
    }


def describe(result: dict[str, Any]) -> str:
    """A result in words: the score, the kinds of fault, and the first few of them."""
    n, correct = result["n"], result["correct"]
    lines = [
        f"{result['task']}: {correct} of {n} right ({100 * correct / n:.1f}%).",
        f"{result['empty']} empty, {result['truncated']} truncated; "
        f"{result['tolerant']} right by the tolerant score.",
    ]
    lines += [f"Note: {note}" for note in result.get("notes", ())]
    faulty = [(row, item) for row, item in enumerate(result["items"], 1) if item["error"]]
    if faulty:
        lines += ["", "First wrong step, by kind:"]
        kinds = Counter(item["error"]["kind"] for _, item in faulty)
        lines += [f"{count:7}  {kind}" for kind, count in kinds.most_common()] + [""]
    for row, item in faulty[:_ROWS_DESCRIBED]:
        error = item["error"]
        line = f"Row {row}{' (right answer)' if item['correct'] else ''}: {error['kind']}"
        line += f" at {error['position']}" if error["position"] else ""
        line += f": expected {error['expected']}, found {error['found']}" if error["found"] else ""
        lines.append(_printable(line))
        if error["step"]:
            lines.append(f"    {_printable(error['step'])}")
    if len(faulty) > _ROWS_DESCRIBED:
        lines.append(f"... and {len(faulty) - _ROWS_DESCRIBED} more, which --json lists.")
    return "\n".join(lines)


def _review(task: Task[Any], path: Path, table: pd.DataFrame) -> list[Row]:
    rows = []
    for line, instruction, completion in table[["instruction", "completion"]].itertuples():
        try:
            problem = task.parse(instruction)
        except PelicanError as error:
            raise PelicanError(f"Line {line} of {path}: {error}") from None
        rows.append(Row(problem, completion, verify(task, problem, completion)))
    return rows


def _item(row: Row) -> dict[str, Any]:
    review, step, error = row.review, row.review.first_wrong, None
    if step and step.fault:
        error = {
            "kind": str(step.fault.kind),
            "position": step.fault.position,
            "expected": step.fault.expected,
            "found": step.fault.found,
            "step_number": review.steps.index(step) + 1,
            "step": row.completion[step.start : step.end],
        }
    return {
        "correct": review.correct,
        "tolerant": review.tolerant,
        "status": review.status,
        "error": error,
    }


def _printable(text: str) -> str:
    """One short line, with nothing in it that a terminal would obey."""
    line = "".join(c if c.isprintable() else " " for c in text[:240])
    return line + ("…" if len(text) > 240 else "")
