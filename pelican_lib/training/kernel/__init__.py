"""The gradients of our two recipes on a CPU, written by hand in C++.

At our sizes torch spends most of a step outside its matrix products. Here a batch is cut into
passes that fit the processor's cache, and nothing is padded but the end of a pass.
"""

import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.training.data import IGNORED, Sequences
from pelican_lib.training.kernel.layouts import LAYOUTS

ROUND = 32  # as in `vectors.hpp`
PASS_TOKENS = 384  # a pass has more only if one sequence has
WIDEST = 256  # beyond it the matrices outgrow the cache, and torch's products are the better ones


def fits(model: PreTrainedModel) -> bool:
    """Whether the kernel can train this model, which one of our two recipes built."""
    config = model.config
    width, head = config.hidden_size, config.hidden_size // config.num_attention_heads
    sized = width <= WIDEST and width % ROUND == 0 and head % 16 == 0
    return sized and LAYOUTS[config.model_type].serves(model)


class Kernel:
    """Gives a model its gradient. It uses as many threads as torch does."""

    def __init__(self, model: PreTrainedModel, data: Sequences, functions: ctypes.CDLL) -> None:
        config = model.config
        data.check_fits(config.vocab_size, config.max_position_embeddings)  # C++ checks no index
        self.data, self.functions = data, functions
        capacity = _round_up(max(PASS_TOKENS, int(data.lengths.max())))
        self._layout = LAYOUTS[config.model_type](model, capacity)
        self.shape, threads = self._layout.shape, torch.get_num_threads()
        self._sums = torch.zeros(threads, len(self._layout.numbers()))
        self._rooms = [torch.zeros(functions.room_needed(self.shape)) for _ in range(threads)]
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map

    def backward(self, rows: np.ndarray) -> float:
        """The mean loss of these rows of the data. Each weight gets its gradient."""
        numbers, texts = self._layout.numbers(), list(_passes(self.data, rows))
        predicted = max(1, sum(np.count_nonzero(text[1] != IGNORED) for text in texts))
        passes = list(zip(texts, torch.randint(2**32, (len(texts),)).tolist(), strict=True))
        count = min(len(passes), len(self._rooms))
        shares = [passes[thread::count] for thread in range(count)]
        loss = sum(self._map(partial(self._learn, numbers, 1 / predicted), range(count), shares))
        for thread in range(1, count):
            self._sums[0] += self._sums[thread]
        self._layout.receive(numbers, self._sums[0])
        return loss / predicted

    def orthogonalise(self, matrices: Tensor) -> Tensor:
        """``muon.orthogonalise`` for a stack of this model's matrices, which it overwrites."""

        def some(part: Tensor) -> None:
            self.functions.orthogonalise(part.data_ptr(), *part.shape)

        list(self._map(some, matrices.chunk(len(self._rooms))))
        return matrices

    def _learn(
        self, numbers: Tensor, weight: float, thread: int, passes: list[tuple[np.ndarray, int]]
    ) -> float:
        total = self._sums[thread].numpy()
        total[:] = 0
        memory = numbers.data_ptr(), total.ctypes.data, self._rooms[thread].data_ptr()
        return sum(
            self.functions.learn(self.shape, *memory, text.ctypes.data, text.shape[1], weight, seed)
            for text, seed in passes
        )


def _passes(data: Sequences, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The tokens, targets and places of whole sequences, end to end. Like lengths go together."""
    rows = rows[np.argsort(data.offsets[rows + 1] - data.offsets[rows], kind="stable")]
    lengths = data.offsets[rows + 1] - data.offsets[rows] - 1
    ends = np.cumsum(lengths)
    places = np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
    index = np.repeat(data.offsets[rows], lengths) + places
    whole = np.stack([data.tokens[index], data.tokens[index + 1], places]).astype(np.int32)
    if data.mask is not None:
        whole[1, data.mask[index + 1] == 0] = IGNORED
    start = 0
    while start < ends[-1]:
        first, past = np.searchsorted(ends, [start, start + PASS_TOKENS], side="right")
        end = ends[max(first, past - 1)]
        text = np.zeros((3, _round_up(end - start)), np.int32)
        text[1] = IGNORED
        text[:, : end - start] = whole[:, start:end]
        yield text
        start = end


def _round_up(count: int) -> int:
    return -(-count // ROUND) * ROUND
