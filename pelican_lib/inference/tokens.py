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
    """Decode greedily from token ids.

    Args:
        model: A causal model of transformers, or a function from ids of shape [1, length] to an
            array whose last row is the next token's logits.
        prompts: The ids of each prompt.
        max_new_tokens: The most tokens to write after one.
        stop_ids: A row that writes one of these ends with it.
        batch_size: The most rows that decode together.

    Returns:
        The new tokens after each prompt.

    Example:
        >>> import numpy as np
        >>> from pelican_lib.inference.tokens import greedy
        >>> def count_on(ids):
        ...     return np.eye(10)[(np.asarray(ids)[0] + 1) % 10]
        >>> greedy(count_on, [[1], [4, 5]], max_new_tokens=3, stop_ids=[7])
        [[2, 3, 4], [6, 7]]
    """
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
    """Find the next token's log-probabilities at chosen positions of some sequences.

    Args:
        model: A causal model of transformers, or a function, as for ``greedy``.
        sequences: The ids of each sequence.
        positions: For each sequence, the positions to predict from. -1 is the last.
        candidates: The tokens to report. By default, the whole vocabulary.

    Returns:
        For each sequence, an array with a row for each position and a column for each candidate.
        It is normalised over the whole vocabulary.

    Example:
        >>> import numpy as np
        >>> from pelican_lib.inference.tokens import log_probabilities
        >>> def uniform(ids):
        ...     return np.zeros((ids.shape[1], 4))
        >>> [found] = log_probabilities(uniform, [[0, 1, 2]], [[-1]], candidates=[2, 3])
        >>> np.exp(found).round(2).tolist()
        [[0.25, 0.25]]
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
