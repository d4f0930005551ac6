"""Batches that all have one shape, cut from sequences that stay on the device."""

import numpy as np
import torch
from torch import Tensor

from pelican_lib.training.data import IGNORED, Sequences


class Feed:
    """A step is ``passes`` batches of ``rows`` rows, each as long as the longest sequence.

    A GPU builds its kernels anew for each shape, and a CUDA graph can hold only one.
    """

    def __init__(
        self, data: Sequences, batch_size: int, max_tokens: int, device: torch.device
    ) -> None:
        length = int(data.lengths.max()) - 1
        self.passes = min(-(-batch_size * length // max_tokens), batch_size)
        self.rows = -(-batch_size // self.passes)
        self._blank = len(data)  # one more sequence, with nothing to predict, fills spare rows
        self._tokens = torch.tensor(data.tokens, dtype=torch.int32, device=device)
        self._offsets = torch.tensor(np.append(data.offsets, data.offsets[-1]), device=device)
        self._mask = None if data.mask is None else torch.tensor(data.mask != 0, device=device)
        self._places = torch.arange(length, device=device)

    def lay_out(self, steps: np.ndarray) -> Tensor:
        """The rows of some steps, as ``[step, pass, row]``."""
        spare = self.passes * self.rows - steps.shape[1]
        filled = np.pad(steps, ((0, 0), (0, spare)), constant_values=self._blank)
        return torch.tensor(filled.reshape(len(steps), self.passes, self.rows))

    def batch(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and targets of one pass."""
        starts, ends = self._offsets[rows][:, None], self._offsets[rows + 1][:, None]
        index = torch.minimum(starts + self._places, ends - 2)
        predicted = starts + self._places + 1 < ends
        if self._mask is not None:
            predicted &= self._mask[index + 1]
        targets = self._tokens[index + 1].long().masked_fill(~predicted, IGNORED)
        return self._tokens[index].long(), targets
