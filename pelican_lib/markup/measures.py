"""The numbers that a table keeps of a review."""

import math
from typing import Any

from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import Review


def measure(task: Task[Any], problem: Any, variant: Variant, review: Review) -> dict[str, Any]:
    """One row of outcomes. It quotes nothing of the completion.

    ``right_steps`` is the share of right steps, among those written or those due, whichever are
    more. ``right_start`` is the share of the answer that came before its first mistake.
    """
    answer, step = task.answer(problem), review.first_wrong
    due = len(task.explanation(problem, variant.markup)) + 1 if variant.explains_first else 1
    right = sum(not other.fault for other in review.steps)
    pairs = enumerate(zip(answer, review.answer, strict=False))
    agreed = next((i for i, (a, b) in pairs if a != b), min(len(answer), len(review.answer)))
    return {
        "task": task.name,
        "variant": str(variant),
        "length": task.length(problem),
        "status": review.status,
        "correct": review.correct,
        "tolerant": review.tolerant,
        "kind": str(review.fault.kind) if review.fault else "",
        "first_wrong_step": review.steps.index(step) + 1 if step else math.nan,
        "wrong_steps": len(review.steps) - right,
        "right_steps": right / max(due, len(review.steps)) if step else 1.0,
        "right_start": agreed / len(answer),
    }
