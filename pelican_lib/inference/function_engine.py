"""The engine for a model that is only a function from tokens to logits."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pelican_lib.errors import PelicanError
from pelican_lib.inference.protocols import Writer, finite

Function = Callable[[Tensor], Any]
"""Takes ids of shape ``[1, length]``. The last row of its result is the next token's logits."""


class FunctionEngine:
    """One call for each token that is asked about, so the function never sees what comes after."""

    def __init__(self, function: Function) -> None:
        self.function = function
        weights = function.parameters() if isinstance(function, torch.nn.Module) else ()
        self.device = next((weight.device for weight in weights), torch.device("cpu"))

    def read(
        self, sequences: Sequence[np.ndarray], positions: Sequence[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, Tensor, Tensor]]:
        prefixes = (s[: end + 1] for s, at in zip(sequences, positions, strict=True) for end in at)
        for request, prefix in enumerate(prefixes):
            yield np.array([request]), torch.zeros(1, dtype=torch.long), self.next_logits(prefix)

    def write(self, prompts: Sequence[np.ndarray], limit: int, writer: Writer) -> Iterator[int]:
        for row, prompt in enumerate(prompts):
            finished = False
            while not finished:
                [finished] = writer.advance(
                    [row], self.next_logits([*prompt, *writer.written[row]])
                )
            yield row

    @torch.no_grad()
    def next_logits(self, tokens: Sequence[int] | np.ndarray) -> Tensor:
        """A single row."""
        result = self.function(torch.tensor(np.asarray(tokens, np.int64), device=self.device)[None])
        try:
            logits = torch.as_tensor(getattr(result, "logits", result)).float().cpu()
            last = logits.reshape(-1, logits.shape[-1])[-1:]
        except (TypeError, ValueError, RuntimeError, IndexError) as error:
            raise PelicanError(
                f"A model's function must return an array of logits, not {type(result).__name__}."
            ) from error
        return finite(last.clamp(min=-1e30))  # it may rule a token out with -inf
