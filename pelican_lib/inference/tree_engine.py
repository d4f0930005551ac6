"""The fast engine: what sequences share is computed and stored once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.hardware import any_shape_attention
from pelican_lib.inference import int16 as integers
from pelican_lib.inference import layers
from pelican_lib.inference.attention import DecodingAttention, KeyValues, TreeAttention
from pelican_lib.inference.protocols import Writer, finite
from pelican_lib.inference.tree import PrefixTree, common_length, dictionary_order, guess

CACHE_BYTES = 2**29  # for the keys and values of a batch's rows on a CPU
MOST_ROWS = 256
MOST_GUESSES = 7
LARGE_MODEL = 2**26  # bytes; smaller weights stay in the processor's cache
WORTH_A_BATCH = 4096  # tokens of shared prefix, over all rows, that a batch won't give up


class TreeEngine:
    """Runs the nodes of a prefix tree as one flat sequence, so there is no padding either.

    It remembers the last sequence that it read, so a prefix also serves the next call.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        batch_size: int | None = None,
        pack: bool = True,
        int16: bool = False,
    ) -> None:
        self.model, self._last_mlp = layers.twin(model, pack, int16)
        self.device, self.dtype, self.batch_size = model.device, model.dtype, batch_size
        self.chunk, self.block = (1024, 128) if self.device.type == "cpu" else (4096, 1024)
        self._kernel = integers.attend if int16 else None
        if int16:
            self.chunk, self.block = 32 * integers.BLOCK, integers.BLOCK
        large = sum(weights.nbytes for weights in model.parameters()) > LARGE_MODEL
        self.free_tokens = (24 if self.device.type == "cpu" else 128) if large else 0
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
                for place in sorted(self._step(prompts, rows, limit, writer, attention))[::-1]:
                    yield rows[place]
                    attention.move(len(rows) - 1, place)
                    rows[place] = rows[-1]
                    rows.pop()

    def _step(
        self,
        prompts: Sequence[np.ndarray],
        rows: list[int],
        limit: int,
        writer: Writer,
        attention: DecodingAttention,
    ) -> list[int]:
        """One forward pass for ``rows``. Returns the places of those that have finished.

        With few rows, a pass mostly waits for the weights to come from memory, and further tokens
        are nearly free. We spend them on guesses, and use the logits after a guess only if the
        writer then chooses that very token. So guessing changes no result.
        """
        written = [writer.written[row] for row in rows]
        lengths = [len(tokens) for tokens in written]
        inputs = [[(tokens or prompts[row])[-1]] for row, tokens in zip(rows, written, strict=True)]
        ahead = min(self.free_tokens // len(rows) - 1, MOST_GUESSES, limit - 1 - max(lengths))
        if ahead > 0:
            for place, row in enumerate(rows):
                inputs[place] += guess([*prompts[row].tolist(), *written[place]], ahead)
        count = max(map(len, inputs))
        tokens = np.array([each + [0] * (count - len(each)) for each in inputs])
        starts = np.array([len(prompts[row]) - 1 for row in rows]) + lengths
        positions = starts[:, None] + np.arange(count)
        attention.advance(self._tensor(positions))
        logits = self._forward(tokens.ravel(), positions.ravel(), np.arange(tokens.size), attention)

        finished: list[int] = []
        places = list(range(len(rows)))
        for step in range(count):
            now = logits if count == 1 else logits[[place * count + step for place in places]]
            done = dict(zip(places, writer.advance([rows[p] for p in places], now), strict=True))
            finished += [place for place in places if done[place]]
            places = [
                place
                for place in places
                if not done[place]
                and len(inputs[place]) > step + 1
                and written[place][lengths[place] :] == inputs[place][1 : step + 2]
            ]
            if not places:
                break
        return finished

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
            attention = TreeAttention(tree, span, memory, held, keep, self.block, self._kernel)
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
        with torch.autocast(self.device.type, enabled=False), any_shape_attention():
            output = self.model(
                input_ids=self._tensor(tokens)[None],
                position_ids=self._tensor(positions)[None],
                logits_to_keep=self._last_mlp.rows,
                use_cache=False,
                attend=attend,
            )
        return finite(output.logits[0])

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
