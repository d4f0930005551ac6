"""Run a causal model on token ids: read its logits, or let it write.

``TreeEngine`` computes what sequences share only once. ``PlainEngine`` runs any other model a
sequence at a time, with the same results.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.inference import layers
from pelican_lib.inference.attention import DecodingAttention, KeyValues, TreeAttention
from pelican_lib.inference.tree import PrefixTree, common_length, dictionary_order

CACHE_BYTES = 2**29  # for the keys and values of a batch's rows on a CPU
MOST_ROWS = 256
WORTH_A_BATCH = 4096  # tokens of shared prefix, over all rows, that a batch won't give up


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


def engine_for(model: PreTrainedModel, batch_size: int | None = None) -> Engine:
    """The fastest engine for the model's present weights."""
    if batch_size is not None and batch_size < 1:
        raise PelicanError(f"The batch size must be at least 1, not {batch_size}.")
    model = getattr(model, "_orig_mod", model)  # under torch.compile
    return TreeEngine(model, batch_size) if layers.has_twin(model) else PlainEngine(model)


def window_of(model: PreTrainedModel) -> int:
    """The most tokens that the model can read."""
    return getattr(model.config.get_text_config(), "max_position_embeddings", None) or 2**20


class TreeEngine:
    """Runs the nodes of a prefix tree as one flat sequence, so there is no padding either.

    It remembers the last sequence that it read, so a prefix also serves the next call.
    """

    def __init__(
        self, model: PreTrainedModel, batch_size: int | None = None, pack: bool = True
    ) -> None:
        self.model, self._last_mlp = layers.twin(model, pack)
        self.device, self.dtype, self.batch_size = model.device, model.dtype, batch_size
        self.chunk, self.block = (1024, 128) if self.device.type == "cpu" else (4096, 1024)
        self._remembered: tuple[np.ndarray, KeyValues] = (np.zeros(0, np.int64), {})

    @torch.inference_mode()
    def read(
        self, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        tree = PrefixTree(sequences)
        nodes = np.concatenate([path[at] for path, at in zip(tree.paths, positions, strict=True)])
        requests = np.argsort(nodes, kind="stable")
        nodes = nodes[requests]
        for span, wanted, logits in self._run(tree, np.unique(nodes), {}, keep_all=False):
            first, last = np.searchsorted(nodes, [span.start, span.stop])
            if first < last:
                rows = self._tensor(np.searchsorted(wanted, nodes[first:last]))
                yield requests[first:last], rows, logits

    @torch.inference_mode()
    def write(self, prompts: Sequence[np.ndarray], limit: int, writer: Writer) -> Iterator[int]:
        for rows, shared in self._batches(prompts, limit):
            # A prompt's last token goes through the loop below, so a row can go back to its start.
            tree = PrefixTree([prompts[row][:-1] for row in rows])
            memory: KeyValues = {}
            for _ in self._run(tree, np.zeros(0, np.int64), memory, keep_all=True):
                pass
            capacity = max(map(len, tree.paths)) - shared + limit
            attention = DecodingAttention(memory, tree.paths, shared, capacity)
            while rows:
                tokens = [(writer.written[row] or prompts[row])[-1] for row in rows]
                positions = [len(prompts[row]) + len(writer.written[row]) - 1 for row in rows]
                attention.advance(self._tensor(positions))
                logits = self._forward(tokens, positions, np.arange(len(rows)), attention)
                for place in np.flatnonzero(writer.advance(rows, logits))[::-1]:
                    yield rows[place]
                    attention.move(len(rows) - 1, place)
                    rows[place] = rows[-1]
                    rows.pop()

    def _run(
        self, tree: PrefixTree, reads: np.ndarray, memory: KeyValues, keep_all: bool
    ) -> Iterator[tuple[range, np.ndarray, Tensor]]:
        """Yield each chunk of nodes, the ``reads`` among them, and the logits of those.

        Between chunks ``memory`` keeps only what later nodes can see, unless ``keep_all``.
        """
        tokens, known = self._remembered
        first_path, last_path = tree.paths[tree.order[0]], tree.paths[tree.order[-1]]
        start = min([common_length(tokens, tree.tokens[first_path]), *reads[:1]])
        memory.update({layer: both[:, :, :start] for layer, both in known.items()})
        held = np.arange(start)
        for first in range(start, len(tree), self.chunk):
            span = range(first, min(first + self.chunk, len(tree)))
            keep = np.concatenate([held, span])
            if not keep_all:
                keep = keep[tree.ends[keep] >= span.stop]
            attention = TreeAttention(tree, span, memory, held, keep, self.block)
            wanted = reads[slice(*np.searchsorted(reads, [span.start, span.stop]))]
            inputs = tree.tokens[first : span.stop], tree.depths[first : span.stop]
            yield span, wanted, self._forward(*inputs, wanted - first, attention)
            held = keep
        places = self._tensor(np.searchsorted(held, last_path))
        known = {layer: both.index_select(2, places) for layer, both in memory.items()}
        self._remembered = tree.tokens[last_path], known

    def _forward(
        self,
        tokens: Sequence[int] | np.ndarray,
        positions: Sequence[int] | np.ndarray,
        reads: np.ndarray,
        attend: Callable[..., Tensor],
    ) -> Tensor:
        self._last_mlp.rows = self._tensor(reads)
        with torch.autocast(self.device.type, enabled=False):
            output = self.model(
                input_ids=self._tensor(tokens)[None],
                position_ids=self._tensor(positions)[None],
                logits_to_keep=self._last_mlp.rows,
                use_cache=False,
                attend=attend,
            )
        return _finite(output.logits[0])

    def _batches(self, prompts: Sequence[np.ndarray], limit: int) -> list[tuple[list[int], int]]:
        """Group neighbours in dictionary order, and give each group's length of shared prefix."""
        room = self._room()
        batches: list[tuple[list[int], int]] = []
        longest = 0
        for row in dictionary_order(prompts):
            prompt = prompts[row]
            longest = max(longest, len(prompt))
            if batches:
                rows, shared = batches[-1]
                still = common_length(prompts[rows[0]][:shared], prompt[:-1])
                fits = (len(rows) + 1) * (longest - still + limit) <= room
                keeps_prefix = (shared - still) * len(rows) < WORTH_A_BATCH or 2 * still > shared
                if fits and keeps_prefix and len(rows) < (self.batch_size or MOST_ROWS):
                    batches[-1] = [*rows, row], still
                    continue
            batches.append(([row], len(prompt) - 1))
            longest = len(prompt)
        return batches

    def _room(self) -> int:
        """How many tokens' keys and values a batch may hold."""
        config = self.model.config
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        gpu = self.device.type == "cuda"
        room = torch.cuda.mem_get_info(self.device)[0] // 3 if gpu else CACHE_BYTES
        return room // (2 * config.num_hidden_layers * heads * width * self.dtype.itemsize)

    def _tensor(self, values: Sequence[int] | np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(values, np.int64)).to(self.device)


class PlainEngine:
    """One sequence at a time through the model's own forward pass, with its own cache."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        self._takes_cache = "cache" in inspect.signature(model.forward).parameters

    @torch.inference_mode()
    def read(
        self, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        first = 0
        for sequence, at in zip(sequences, positions, strict=True):
            if len(at):
                logits, _ = self._forward(sequence, None)
                rows = torch.arange(len(at), device=logits.device)
                yield first + np.arange(len(at)), rows, logits[at]
            first += len(at)

    @torch.inference_mode()
    def write(self, prompts: Sequence[np.ndarray], limit: int, writer: Writer) -> Iterator[int]:
        for row, prompt in enumerate(prompts):
            cache, cached, finished = None, 0, False
            while not finished:
                sequence = [*prompt, *writer.written[row]]
                if cache is None or len(sequence) != cached + 1:  # tokens were taken back
                    cache, cached = None, 0
                logits, cache = self._forward(sequence[cached:], cache)
                cached = len(sequence)
                [finished] = writer.advance([row], logits[-1:])
            yield row

    def _forward(self, tokens: Sequence[int] | np.ndarray, cache: object) -> tuple[Tensor, object]:
        ids = torch.from_numpy(np.asarray(tokens, np.int64))[None].to(self.model.device)
        options = {"cache": cache, "use_cache": True} if self._takes_cache else {}
        with _evaluating(self.model):
            output = self.model(input_ids=ids, **options)
        return _finite(output.logits[0]), output.cache if self._takes_cache else None


@contextmanager
def _evaluating(model: PreTrainedModel) -> Iterator[None]:
    training = model.training
    try:
        model.eval()
        yield
    finally:
        model.train(training)


def _finite(logits: Tensor) -> Tensor:
    if logits[:, 0].isnan().any():  # an overflow anywhere below reaches every logit
        raise PelicanError("The model's output is NaN. Check its weights, or try precision fp32.")
    return logits.float()
