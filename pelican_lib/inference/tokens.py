"""Greedy decoding and log-probabilities on token ids, for a transformers model or a function.

The model is left as it was, so these can be called in the middle of training.
"""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.inference.engine import Model, engine_for, window_of
from pelican_lib.inference.function_engine import FunctionEngine
from pelican_lib.inference.interface import check_request
from pelican_lib.inference.tree import Ids


class Greedy:
    """Takes the likeliest token until it is one of ``stop_ids``, or a row has ``limit``."""

    def __init__(self, rows: int, limit: int, stop_ids: Collection[int]) -> None:
        self.written: list[list[int]] = [[] for _ in range(rows)]
        self.limit, self.stop_ids = limit, set(map(int, stop_ids))

    def advance(self, rows: list[int], logits: Tensor) -> list[bool]:
        finished = []
        for row, token in zip(rows, logits.argmax(-1).tolist(), strict=True):
            self.written[row].append(token)
            finished.append(token in self.stop_ids or len(self.written[row]) == self.limit)
        return finished


def greedy(
    model: Model,
    prompts: Sequence[Ids],
    *,
    max_new_tokens: int,
    stop_ids: Collection[int] = (),
    batch_size: int | None = None,
) -> list[list[int]]:
    """The new tokens after each prompt. A row that met one of ``stop_ids`` ends with it."""
    check_request((), max_new_tokens, ())
    arrays = checked_ids(model, prompts, max_new_tokens)
    writer = Greedy(len(arrays), max_new_tokens, stop_ids)
    for _ in engine_for(model, batch_size).write(arrays, max_new_tokens, writer):
        pass
    return writer.written


def log_probabilities(
    model: Model,
    sequences: Sequence[Ids],
    positions: Sequence[Ids],
    candidates: Ids | None = None,
) -> list[np.ndarray]:
    """For each sequence, the next token's log-probabilities after each of its listed positions.

    An array has a row for each position, and a column for each candidate, or for each token of
    the vocabulary. It is normalised over the whole vocabulary. Position -1 is the last.
    """
    arrays = checked_ids(model, sequences)
    if len(positions) != len(arrays):
        raise PelicanError(f"{len(arrays)} sequences have {len(positions)} lists of positions.")
    wanted = [np.asarray(at, np.int64) for at in positions]
    for index, (array, at) in enumerate(zip(arrays, wanted, strict=True)):
        if len(at) and not -len(array) <= at.min() <= at.max() < len(array):
            raise PelicanError(f"Sequence {index} has {len(array)} tokens: a position is outside.")
        wanted[index] = at % len(array)
        arrays[index] = array[: wanted[index].max(initial=-1) + 1]  # the rest can't matter
    if not arrays:
        return []
    size = _vocabulary_size(model)
    columns = np.arange(size) if candidates is None else np.asarray(candidates, np.int64)
    if ((columns < 0) | (columns >= size)).any():
        raise PelicanError(f"A candidate is outside the vocabulary of {size} tokens.")
    ends = np.cumsum([len(at) for at in wanted])
    result = np.empty((ends[-1], len(columns)), np.float32)
    for requests, rows, logits in engine_for(model).read(arrays, wanted):
        chosen = logits.log_softmax(-1)[:, torch.from_numpy(columns).to(logits.device)]
        result[requests] = chosen[rows].cpu().numpy()
    return np.split(result, ends[:-1])


def checked_ids(model: Model, sequences: Sequence[Ids], new_tokens: int = 0) -> list[np.ndarray]:
    """The sequences as arrays, if each fits the model with ``new_tokens`` after it."""
    window, size = window_of(model), _vocabulary_size(model)
    arrays = [np.asarray(sequence, np.int64) for sequence in sequences]
    for index, array in enumerate(arrays):
        if array.ndim != 1 or not len(array):
            raise PelicanError(f"Prompt {index} must be a list of at least one token.")
        if len(array) + max(new_tokens - 1, 0) > window:  # the last token is never read back
            more = f" and {new_tokens} may follow" if new_tokens else ""
            raise PelicanError(
                f"Prompt {index} has {len(array)} tokens{more}, but the model's window is {window}."
            )
        if array.min() < 0 or array.max() >= size:
            raise PelicanError(f"Prompt {index} has a token outside the vocabulary of {size}.")
    return arrays


def _vocabulary_size(model: Model) -> int:
    if isinstance(model, PreTrainedModel):
        return model.config.get_text_config().vocab_size
    return FunctionEngine(model).next_logits([0]).shape[1]
