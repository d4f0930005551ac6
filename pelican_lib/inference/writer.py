"""Choose a local model's tokens, and end each row at its own stop string."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from pelican_lib import thinking
from pelican_lib.files.storage import digest
from pelican_lib.inference.interface import Completion, completion_of

Choose = Callable[[int, list[int], Tensor], int]
"""``choose(row, generated, logits)`` gives the next token of the prompt at index ``row``.

To take tokens back, it deletes them from the end of ``generated``. What it returns follows those
that are left.
"""


def sampler(prompts: Sequence[np.ndarray], temperature: float, seed: int) -> Choose:
    """Sample with random numbers that depend on the seed and the prompt, never on the batch."""
    randoms = [np.random.default_rng(int(digest(seed, prompt), 16)) for prompt in prompts]

    def choose(row: int, generated: list[int], logits: Tensor) -> int:
        noise = torch.from_numpy(randoms[row].gumbel(size=len(logits)))
        return int((logits + temperature * noise).argmax())

    return choose


class TextWriter:
    """Writes for ``Engine.write``, and leaves each finished row in ``completions``."""

    def __init__(
        self,
        rows: int,
        decode: Callable[[list[int]], str],
        limit: int,
        stop: Sequence[str],
        end_ids: Collection[int],
        choose: Choose | None,
    ) -> None:
        self.decode, self.limit, self.stop = decode, limit, stop
        self.end_ids, self.choose = end_ids, choose
        self.written: list[list[int]] = [[] for _ in range(rows)]
        self.completions: dict[int, Completion] = {}

    def advance(self, rows: list[int], logits: Tensor) -> list[bool]:
        if self.choose is None:
            tokens = logits.argmax(-1).tolist()
        else:
            pairs = zip(rows, logits.cpu(), strict=True)
            tokens = [int(self.choose(row, self.written[row], scores)) for row, scores in pairs]
        return [self._add(row, token) for row, token in zip(rows, tokens, strict=True)]

    def _add(self, row: int, token: int) -> bool:
        tokens = self.written[row]
        tokens.append(token)
        ended = token in self.end_ids
        # A stop string can straddle tokens, so we look for it in the text.
        whole = self.decode(tokens[:-1] if ended else tokens)
        found = completion_of(whole, self.stop, not ended, len(tokens))
        stopped = found.finish == "stop" and not thinking.may_begin(whole)
        if ended or stopped or len(tokens) == self.limit:
            self.completions[row] = found
        return row in self.completions
