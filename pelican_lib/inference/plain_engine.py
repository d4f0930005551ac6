"""The engine for every architecture that the fast one doesn't know."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.hardware import any_shape_attention
from pelican_lib.inference.protocols import Writer, finite

_CACHE_NAMES = ("cache", "past_key_values", "cache_params")  # by version and architecture


class PlainEngine:
    """One sequence at a time through the model's own forward pass, with its own cache."""

    def __init__(self, model: PreTrainedModel) -> None:
        self.model = model
        accepted = inspect.signature(model.forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in accepted), None)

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
        options = {self._cache_name: cache, "use_cache": True} if self._cache_name else {}
        with _evaluating(self.model), any_shape_attention():
            output = self.model(input_ids=ids, **options)
        return finite(output.logits[0]), output.get(self._cache_name)


@contextmanager
def _evaluating(model: PreTrainedModel) -> Iterator[None]:
    training = model.training
    try:
        model.eval()
        yield
    finally:
        model.train(training)
