"""The gradient of the recipe ``fast`` on a CPU, written by hand in C++.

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
from pelican_lib.training.kernel.binding import Shape

ROUND = 32  # as in `vectors.hpp`
PASS_TOKENS = 384  # a pass has more only if one sequence has
WIDEST = 256  # beyond it the matrices outgrow the cache, and torch's products are the better ones
_IN_ORDER = (
    *(f"self_attn.{name}_proj" for name in "qkvo"),
    *(f"mlp.{name}_proj" for name in ("gate", "up", "down")),
)


def fits(model: PreTrainedModel) -> bool:
    """Whether the kernel can train this model of the recipe ``fast``."""
    config = model.config
    width, head = config.hidden_size, config.hidden_size // config.num_attention_heads
    sized = width <= WIDEST and width % ROUND == 0 and head % 16 == 0
    as_built = all(w.requires_grad if w.ndim == 2 else (w == 1).all() for w in model.parameters())
    return sized and as_built and not getattr(config, "attention_noise", 0)


class Kernel:
    """Gives a model its gradient. It uses as many threads as torch does."""

    def __init__(self, model: PreTrainedModel, data: Sequences, functions: ctypes.CDLL) -> None:
        config, base = model.config, model.model
        data.check_fits(config.vocab_size, config.max_position_embeddings)  # C++ checks no index
        self.data, self.functions = data, functions
        inner = [block.get_submodule(name) for block in base.layers for name in _IN_ORDER]
        self.weights = [part.weight for part in (base.embed_tokens, *inner, model.lm_head)]
        capacity = _round_up(max(PASS_TOKENS, int(data.lengths.max())))
        turns = torch.arange(capacity)[:, None] * base.rotary_emb.inv_freq
        self._angles = torch.cat([turns.cos(), turns.sin()], dim=1)
        local = [kind == "sliding_attention" for kind in config.layer_types]
        self._windows = torch.tensor(local).int() * min(config.sliding_window, capacity)
        self.shape = Shape(
            *(config.vocab_size, config.hidden_size, config.intermediate_size),
            *(config.num_attention_heads, config.num_hidden_layers, capacity, config.rms_norm_eps),
            *(self._windows.data_ptr(), self._angles.data_ptr()),
        )
        threads, sizes = torch.get_num_threads(), [weight.numel() for weight in self.weights]
        self._flat, self._sums = torch.zeros(sum(sizes)), torch.zeros(threads, sum(sizes))
        self._rooms = [torch.zeros(functions.room_needed(self.shape)) for _ in range(threads)]
        parts = zip(self._sums[0].split(sizes), self.weights, strict=True)
        self._gradients = [part.view_as(weight) for part, weight in parts]
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map

    @torch.no_grad()
    def backward(self, rows: np.ndarray) -> float:
        """The mean loss of these rows of the data. Each weight gets its gradient."""
        torch.cat([weight.view(-1) for weight in self.weights], out=self._flat)
        passes = list(_passes(self.data, rows))
        predicted = max(1, sum(np.count_nonzero(text[1] != IGNORED) for text in passes))
        count = min(len(passes), len(self._rooms))
        shares = [passes[thread::count] for thread in range(count)]
        loss = sum(self._map(partial(self._learn, weight=1 / predicted), range(count), shares))
        for thread in range(1, count):
            self._sums[0] += self._sums[thread]
        for weight, gradient in zip(self.weights, self._gradients, strict=True):
            weight.grad = gradient
        return loss / predicted

    def orthogonalise(self, matrices: Tensor) -> Tensor:
        """``muon.orthogonalise`` for a stack of this model's matrices, which it overwrites."""

        def some(part: Tensor) -> None:
            self.functions.orthogonalise(part.data_ptr(), *part.shape)

        list(self._map(some, matrices.chunk(len(self._rooms))))
        return matrices

    def _learn(self, thread: int, passes: list[np.ndarray], weight: float) -> float:
        total = self._sums[thread].numpy()
        total[:] = 0
        memory = self._flat.data_ptr(), total.ctypes.data, self._rooms[thread].data_ptr()
        return sum(
            self.functions.learn(self.shape, *memory, text.ctypes.data, text.shape[1], weight)
            for text in passes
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
