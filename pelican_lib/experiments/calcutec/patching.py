"""Activation patching: run a text with some heads' outputs taken from its swapped twin."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from pelican_lib.calcutec.swaps import Swap
from pelican_lib.training import hooks
from pelican_lib.training.hooks import Head

BATCH = 16


def heads_of(model: PreTrainedModel) -> list[Head]:
    """Every head, as its layer and its number there."""
    shape = model.config.num_hidden_layers, model.config.num_attention_heads
    return [(layer, head) for layer, head in np.ndindex(shape)]


def log_odds(
    model: PreTrainedModel, swaps: Sequence[Swap], patches: Mapping[str, Sequence[Head]]
) -> pd.DataFrame:
    """A row for each swap, with the log-odds of its right pronoun against its wrong one.

    The column ``clean`` is for its own text and ``swapped`` for its twin. Each further column is
    for its own text, in which those heads write at the last token what they wrote in the twin.
    """
    batches = [swaps[start : start + BATCH] for start in range(0, len(swaps), BATCH)]
    return pd.concat([_of_batch(model, batch, patches) for batch in batches], ignore_index=True)


@torch.no_grad()
def _of_batch(
    model: PreTrainedModel, swaps: Sequence[Swap], patches: Mapping[str, Sequence[Head]]
) -> pd.DataFrame:
    texts, twins = [swap.tokens for swap in swaps], [swap.swapped for swap in swaps]
    right, wrong = [swap.right for swap in swaps], [swap.wrong for swap in swaps]
    rows = range(len(swaps))
    last = [len(text) - 1 for text in texts]
    in_twin: dict[int, Tensor] = {}  # by layer, [batch, head, head width]

    def run(batch: Sequence[Sequence[int]], hook: hooks.Hook) -> np.ndarray:
        # No token looks ahead, so the padding changes nothing.
        ids = pad_sequence([torch.tensor(text) for text in batch], batch_first=True)
        with hooks.attach(model, "heads", hook):
            logits = model(ids.to(model.device), use_cache=False).logits[rows, last]
        return (logits[rows, right] - logits[rows, wrong]).double().cpu().numpy()

    def remember(layer: int, outputs: Tensor) -> None:
        in_twin[layer] = outputs[rows, last]

    def from_twin(heads: Sequence[Head]) -> hooks.Hook:
        def patch(layer: int, outputs: Tensor) -> Tensor:
            outputs = outputs.clone()
            for its_layer, head in heads:
                if its_layer == layer:
                    outputs[rows, last, head] = in_twin[layer][:, head]
            return outputs

        return patch

    columns = {"swapped": run(twins, remember)}
    for name, heads in {"clean": (), **patches}.items():
        columns[name] = run(texts, from_twin(heads))
    return pd.DataFrame(columns)
