"""Attention that stores a shared prefix once: over a prefix tree, and while decoding.

Each class takes the place of the attention function inside a transformers model. It gets one
layer's queries, keys and values as (heads, tokens, width), and returns (tokens, heads, width).
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from pelican_lib.inference.tree import PrefixTree

KeyValues = dict[int, Tensor]
"""By layer, keys stacked on values: (2, heads, tokens, width)."""


class TreeAttention:
    """One forward pass over the nodes ``span`` of a prefix tree.

    ``memory`` holds the keys and values of the earlier nodes ``held``. The pass replaces them,
    layer by layer, with those of the nodes ``keep``. Queries go in blocks, and a block looks only
    at itself and at the ancestors of its first node, as no other node can be seen from it.
    """

    def __init__(
        self,
        tree: PrefixTree,
        span: range,
        memory: KeyValues,
        held: np.ndarray,
        keep: np.ndarray,
        block: int,
        kernel: Callable[..., Tensor] | None = None,
    ) -> None:
        self.tree, self.span, self.memory, self.block = tree, span, memory, block
        self.attend = kernel or attend
        self.nodes = np.concatenate([held, np.arange(span.start, span.stop)])
        self.keep = torch.from_numpy(np.searchsorted(self.nodes, keep))
        self._plans: dict[int | None, list[tuple[Tensor, Tensor]]] = {}

    def __call__(
        self, layer: int, query: Tensor, new: Tensor, scale: float, window: int | None
    ) -> Tensor:
        known = torch.cat([self.memory[layer], new], dim=2) if layer in self.memory else new
        self.memory[layer] = known.index_select(2, self.keep.to(new.device))
        if window not in self._plans:
            self._plans[window] = [
                self._plan(start, window, query) for start in self.span[:: self.block]
            ]
        blocks = zip(query.split(self.block, dim=1), self._plans[window], strict=True)
        return torch.cat([self.attend(queries, known, *plan, scale) for queries, plan in blocks])

    def _plan(self, start: int, window: int | None, like: Tensor) -> tuple[Tensor, Tensor]:
        """Which of ``nodes`` the block at ``start`` looks at, and its mask over them."""
        ends, depths = self.tree.ends, self.tree.depths
        queries = np.arange(start, min(start + self.block, self.span.stop))[:, None]
        seen = np.flatnonzero((self.nodes <= queries[-1]) & (ends[self.nodes] > start))
        keys = self.nodes[seen]
        visible = (keys <= queries) & (queries < ends[keys])
        if window:
            visible &= depths[queries] - depths[keys] < window
        return torch.from_numpy(seen).to(like.device), _additive(torch.from_numpy(visible), like)


class DecodingAttention:
    """A few new tokens for each row, after a prefix that all rows share and a tail of their own.

    The prefix is stored once, and all rows attend to it in one matrix product. The tails lie in
    a cache that is allocated once, with room for ``capacity`` tokens a row.
    """

    def __init__(
        self, memory: KeyValues, paths: Sequence[np.ndarray], shared: int, capacity: int
    ) -> None:
        """Take the keys and values of each row's path out of ``memory``, a whole tree's."""
        longest = max(map(len, paths)) - shared
        nodes = np.zeros((len(paths), longest), np.int64)
        for row, path in enumerate(paths):
            nodes[row, : len(path) - shared] = path[shared:]
        self.shared, self.capacity = shared, capacity
        self.prefix: KeyValues = {}
        self.tails: KeyValues = {}  # (2, rows, heads, capacity, width)
        for layer in list(memory):
            known = memory.pop(layer)
            _, heads, _, width = known.shape
            self.prefix[layer] = known[:, :, :shared].clone()
            tails = known.index_select(2, torch.from_numpy(nodes).flatten().to(known.device))
            self.tails[layer] = known.new_zeros(2, len(paths), heads, capacity, width)
            tails = tails.view(2, heads, len(paths), longest, width)
            self.tails[layer][:, :, :, :longest] = tails.transpose(1, 2)

    def advance(self, positions: Tensor) -> None:
        """Say where the next tokens stand, as (rows, tokens). They overwrite what was there."""
        self.positions = positions
        self.used = int(positions.max()) + 1 - self.shared
        self._masks: dict[int | None, Tensor] = {}

    def move(self, source: int, target: int) -> None:
        """Give a finished row's place to another, so that the live rows stay at the front."""
        for tails in self.tails.values():
            tails[:, target, :, : self.used] = tails[:, source, :, : self.used]

    def __call__(
        self, layer: int, query: Tensor, new: Tensor, scale: float, window: int | None
    ) -> Tensor:
        (rows, count), (_, heads, _, width) = self.positions.shape, new.shape
        if layer not in self.tails:  # every prompt is a single token
            self.tails[layer] = new.new_zeros(2, rows, heads, self.capacity, width)
        tails = self.tails[layer][:, :rows, :, : self.used]
        every = torch.arange(rows, device=new.device)[:, None]
        by_token = new.unflatten(2, (rows, count)).permute(2, 3, 0, 1, 4)
        tails[:, every, :, self.positions - self.shared] = by_token

        # Heads that share their keys are treated as further queries of one head.
        group = len(query) // heads
        query = query.reshape(heads, group, rows, count, width).transpose(1, 2).flatten(2, 3)
        mask = self._mask(window, group, new)
        if self.shared:
            output = self._attend(query * scale, self.prefix[layer], tails, mask)
        else:
            output = scaled_dot_product_attention(
                query.transpose(0, 1), tails[0], tails[1], mask[:, None], scale=scale
            )
        output = output.unflatten(2, (group, count)).permute(0, 3, 1, 2, 4)
        return output.reshape(rows * count, -1, width)

    def _attend(self, query: Tensor, prefix: Tensor, tails: Tensor, mask: Tensor) -> Tensor:
        """One softmax over two sets of keys. ``query`` is (heads, rows, queries, width)."""
        on_prefix = (query.flatten(1, 2) @ prefix[0].mT).unflatten(1, query.shape[1:3])
        on_tails = (query.transpose(0, 1) @ tails[0].mT).transpose(0, 1)
        scores = torch.cat([on_prefix, on_tails], dim=-1)
        scores[..., -mask.shape[-1] :] += mask
        on_prefix, on_tails = scores.softmax(-1).split([self.shared, self.used], dim=-1)
        from_prefix = (on_prefix.flatten(1, 2) @ prefix[1]).unflatten(1, query.shape[1:3])
        return from_prefix.transpose(0, 1) + on_tails.transpose(0, 1) @ tails[1]

    def _mask(self, window: int | None, group: int, like: Tensor) -> Tensor:
        """The mask over the tails, and over the prefix too where a window may hide some of it."""
        if window not in self._masks:
            first = 0 if window else self.shared
            keys = torch.arange(first, self.shared + self.used, device=like.device)
            distance = self.positions.repeat(1, group)[..., None] - keys
            visible = (distance >= 0) & (distance < window) if window else distance >= 0
            self._masks[window] = _additive(visible, like)
        return self._masks[window]


def attend(queries: Tensor, known: Tensor, seen: Tensor, mask: Tensor, scale: float) -> Tensor:
    """A block of queries over the places ``seen`` of the ``known`` keys and values."""
    keys, values = known.index_select(2, seen)
    grouped = len(queries) > len(keys)
    if queries.is_cpu and queries.dtype == torch.bfloat16 and not grouped:
        # On AMD's processors the fused kernel makes no use of bf16, and takes twice as long.
        output = torch.baddbmm(mask, queries, keys.mT, alpha=scale).softmax(-1) @ values
    else:
        rows = queries[None], keys[None], values[None]
        output = scaled_dot_product_attention(*rows, mask, scale=scale, enable_gqa=grouped)[0]
    return output.transpose(0, 1)


def _additive(visible: Tensor, like: Tensor) -> Tensor:
    return like.new_zeros(visible.shape).masked_fill_(~visible.to(like.device), -torch.inf)
