"""The exact Bayesian reader: it knows the rules and how prompts are drawn, but not the task."""

from collections.abc import Sequence

import numpy as np

from pelican_lib.calcutec.prompts import Example, Prompt
from pelican_lib.calcutec.settings import Kind, Shape
from pelican_lib.calcutec.tasks import MIN_INPUTS, classes_of, inputs_of
from pelican_lib.calcutec.world import World
from pelican_lib.errors import PelicanError

MAX_HYPOTHESES = 100_000_000
CHUNK = 1024


class BayesianReader:
    """Its prior is uniform over the tasks of one kind and shape, as ``draw_tasks`` is."""

    def __init__(self, world: World, kind: Kind, shape: Shape) -> None:
        self.inputs, self.classes = inputs_of(world, shape), classes_of(world, kind)

    def posterior(self, prompt: Prompt) -> float:
        """The probability of the query's true class, for a prompt from ``draw_prompts``."""
        if not prompt.demonstrations:
            return 0.5  # the prior doesn't change when the classes change places
        query, shown = prompt.query, prompt.demonstrations
        right, wrong = (
            self._log_evidence([*shown, query._replace(label=label)], query_label=label)
            for label in (query.label, 1 - query.label)
        )
        return float(np.exp(right - np.logaddexp(right, wrong)))

    def predictive(self, examples: Sequence[Example]) -> np.ndarray:
        """For ``draw_independent``: a row for each example, given those before it.

        Column 0 is log Pr(label | input) and column 1 is log Pr(input).
        """
        before, rows = self._log_evidence([]), []
        for t, example in enumerate(examples):
            right = self._log_evidence(examples[: t + 1])
            wrong = self._log_evidence([*examples[:t], example._replace(label=1 - example.label)])
            either = np.logaddexp(right, wrong)
            rows.append((right - either, either - before - np.log(2)))
            before = right
        return np.array(rows)

    def task_count(self) -> int:
        """The count of ordered pairs of classes under the prior."""
        return round(np.exp(self._log_evidence([])))

    def _log_evidence(self, examples: Sequence[Example], query_label: int | None = None) -> float:
        """The log of the sum, over tasks, of the chance of these inputs given their labels.

        With ``query_label``, one input of that class is a query, which the others never repeat.
        """
        numbers = [[e.number for e in examples if e.label == label] for label in (0, 1)]
        rows = [self._candidates(numbers[label], numbers[1 - label]) for label in (0, 1)]
        if len(rows[0]) * len(rows[1]) > MAX_HYPOTHESES:
            raise PelicanError(
                f"The exact reader would weigh more than {MAX_HYPOTHESES:,} tasks. Use fewer "
                "'atoms', or classes of fewer atoms."
            )
        total = -np.inf
        for i in range(0, len(rows[0]), CHUNK):
            for j in range(0, len(rows[1]), CHUNK):
                first, second = rows[0][i : i + CHUNK], rows[1][j : j + CHUNK]
                sizes = np.stack(
                    [self._pool_sizes(first, second), self._pool_sizes(second, first).T]
                )
                disjoint = ~(first[:, None, :, None] == second[None, :, None, :]).any((2, 3))
                sizes = sizes[:, disjoint & (sizes >= MIN_INPUTS).all(0)].astype(float)
                log_likelihood = np.zeros(sizes.shape[1])
                for label, size in enumerate(sizes):
                    others = len(numbers[label]) - 1
                    log_likelihood -= np.log(size) + others * np.log(size - (label == query_label))
                total = np.logaddexp.reduce(log_likelihood, initial=total)
        return float(total)

    def _candidates(self, own: list[int], other: list[int]) -> np.ndarray:
        """The classes that all the inputs ``own`` reach, and none of the inputs ``other``."""
        ruled_out = self.inputs.sooner[:, own].any(1) | self.inputs.entails[:, other].any(1)
        rows = self.classes
        for number in set(own):
            proves = self.inputs.proves[:, number]
            rows = rows[np.logical_or.reduce(proves[rows.T])]
        return rows[~np.take(ruled_out, rows).any(1)]

    def _pool_sizes(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """``len(inputs.eligible(a, b))`` for each ``a`` in ``own`` and ``b`` in ``other``."""
        used = np.flatnonzero(self.inputs.proves[np.unique(own)].any(0))
        proves, sooner = self.inputs.proves[:, used], self.inputs.sooner[:, used]
        reaches = proves[own].any(1) & ~sooner[own].any(1)
        clear = ~self.inputs.entails[:, used][other].any(1)
        return reaches.astype(np.float32) @ clear.T.astype(np.float32)
