"""Token sequences, and the batches that a run cuts from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest

IGNORED = -100  # the target that torch's cross-entropy skips


class Batch(NamedTuple):
    """Rows padded on the right, where causal attention never looks."""

    inputs: np.ndarray
    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequences laid end to end: the i-th is ``tokens[offsets[i]:offsets[i + 1]]``.

    Args:
        tokens: The token ids of all the sequences. Each sequence has at least two.
        offsets: Where each sequence starts, and then the count of tokens.
        mask: For each token, whether the model learns to predict it. By default it learns all
            but each sequence's first.

    Example:
        >>> import numpy as np
        >>> from pelican_lib.training.data import Sequences
        >>> data = Sequences(np.array([5, 6, 7, 8, 9]), offsets=np.array([0, 3, 5]))
        >>> data.lengths.tolist()
        [3, 2]
    """

    tokens: np.ndarray
    offsets: np.ndarray
    mask: np.ndarray | None = None

    def __post_init__(self) -> None:
        if len(self.offsets) < 2:
            raise PelicanError("There are no sequences to train or validate on.")
        if self.offsets[0] != 0 or self.offsets[-1] != len(self.tokens):
            raise PelicanError("The offsets must run from 0 to the count of tokens.")
        if self.lengths.min() < 2:
            raise PelicanError(f"Sequence {self.lengths.argmin()} has fewer than two tokens.")
        if self.mask is not None and len(self.mask) != len(self.tokens):
            raise PelicanError("The mask must have one value for each token.")

    @classmethod
    def from_lists(
        cls,
        rows: Sequence[Sequence[int]],
        masks: Sequence[Sequence[bool]] | None = None,
    ) -> "Sequences":
        """Join a list of sequences, and their masks if they have any.

        Args:
            rows: The token ids of each sequence.
            masks: For each sequence, which of its tokens to predict.

        Returns:
            The sequences, laid end to end.

        Example:
            >>> from pelican_lib.training.data import Sequences
            >>> data = Sequences.from_lists([[5, 6, 7], [8, 9]])
            >>> data.tokens.tolist(), data.offsets.tolist()
            ([5, 6, 7, 8, 9], [0, 3, 5])
        """

        def join(lists: Sequence[Sequence[int]], kind: type) -> np.ndarray:
            return np.fromiter((value for row in lists for value in row), dtype=kind)

        return cls(
            join(rows, np.int32),
            np.cumsum([0, *map(len, rows)]),
            None if masks is None else join(masks, bool),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        """The count of tokens in each sequence."""
        return np.diff(self.offsets)

    def fingerprint(self) -> str:
        """A hash of everything that training reads."""
        return digest(self.tokens, self.offsets, self.mask)

    def check_fits(self, vocabulary_size: int, context: int) -> None:
        """Refuse what a model of this vocabulary and context can't read."""
        if self.tokens.min() < 0 or self.tokens.max() >= vocabulary_size:
            raise PelicanError(f"The token ids must lie between 0 and {vocabulary_size - 1}.")
        if (needed := self.lengths.max()) > context:
            raise PelicanError(f"A sequence needs {needed} positions; the model has {context}.")

    def batches(self, rows: np.ndarray, max_tokens: int) -> list[Batch]:
        """The rows in batches of about ``max_tokens`` at most. Like lengths go together."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        count = min(-(-int(lengths.sum()) // max_tokens), len(rows))
        ordered = rows[np.argsort(lengths, kind="stable")]
        return [self._pad(part) for part in np.array_split(ordered, count)] if count else []

    def _pad(self, rows: np.ndarray) -> Batch:
        starts, ends = self.offsets[rows, None], self.offsets[rows + 1, None]
        steps = np.arange((ends - starts).max() - 1)
        index = np.minimum(starts + steps, ends - 2)
        predicted = starts + steps + 1 < ends
        if self.mask is not None:
            predicted &= self.mask[index + 1].astype(bool)
        return Batch(
            self.tokens[index].astype(np.int64),
            np.where(predicted, self.tokens[index + 1].astype(np.int64), IGNORED),
        )


def shuffled_rows(count: int, batch_size: int, seed: int, start: int = 0) -> Iterator[np.ndarray]:
    """The rows of each step from ``start`` on. Every epoch is a new order of all the rows.

    The order depends only on the seed and the step, so a resumed run has no state to restore.
    """
    epoch, skip = divmod(start * batch_size, count)
    waiting = np.empty(0, dtype=np.int64)
    while True:
        order = np.random.default_rng([seed, epoch]).permutation(count)
        waiting, epoch, skip = np.concatenate([waiting, order[skip:]]), epoch + 1, 0
        while len(waiting) >= batch_size:
            yield waiting[:batch_size]
            waiting = waiting[batch_size:]
