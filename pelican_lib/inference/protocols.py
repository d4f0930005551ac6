"""What an engine does with token ids, and what it asks of whoever chooses the tokens."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from torch import Tensor

from pelican_lib.errors import PelicanError


class Writer(Protocol):
    """Chooses tokens for ``Engine.write``. ``written[row]`` holds a prompt's new ones."""

    written: list[list[int]]

    def advance(self, rows: list[int], logits: Tensor) -> list[bool]:
        """Add a token to each row, or take some back, and say which rows have finished."""
        ...


class Engine(Protocol):
    """What both engines do."""

    def read(
        self, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        """Yield ``(requests, rows, logits)``, where ``logits[rows[i]]`` answers ``requests[i]``.

        A request is an index into the concatenated positions. Each is answered once.
        """
        ...

    def write(self, prompts: Sequence[np.ndarray], limit: int, writer: Writer) -> Iterator[int]:
        """Yield each row as it finishes. ``writer`` must finish it by ``limit`` tokens."""
        ...


def finite(logits: Tensor) -> Tensor:
    """The logits in fp32, unless the model has overflowed."""
    if logits[:, 0].isnan().any():  # an overflow anywhere below reaches every logit
        raise PelicanError("The model's output is NaN. Check its weights, or try precision fp32.")
    return logits.float()
