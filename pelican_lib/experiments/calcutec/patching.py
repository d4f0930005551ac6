"""Activation patching: run a text with some heads' outputs taken from its swapped twin."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from pelican_lib.calcutec.swaps import Swap
from pelican_lib.training import models

Head = tuple[int, int]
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
    tables = []
    for start in range(0, len(swaps), BATCH):
        batch = swaps[start : start + BATCH]
        swapped, written = _read(model, batch, "swapped")
        columns = {"swapped": swapped}
        for name, heads in {"clean": (), **patches}.items():
            given = {head: written[head] for head in heads}
            columns[name] = _read(model, batch, "tokens", given)[0]
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


@torch.no_grad()
def _read(
    model: PreTrainedModel,
    swaps: Sequence[Swap],
    text: str,
    given: Mapping[Head, Tensor] | None = None,
) -> tuple[np.ndarray, dict[Head, Tensor]]:
    """The log-odds, and what each head wrote at the last token."""
    texts = [torch.tensor(getattr(swap, text)) for swap in swaps]
    rows, last = range(len(texts)), [len(each) - 1 for each in texts]
    written: dict[Head, Tensor] = {}

    def visit(layer: int, _: Any, inputs: tuple[Tensor, ...]) -> Tensor:
        outputs = inputs[0].unflatten(-1, (model.config.num_attention_heads, -1)).clone()
        for head in range(outputs.shape[2]):
            written[layer, head] = outputs[rows, last, head]
            outputs[rows, last, head] = (given or {}).get((layer, head), written[layer, head])
        return outputs.flatten(-2)

    with ExitStack() as hooks:
        block: Any
        for layer, block in enumerate(models.blocks(model)):
            mixer = block.attn.c_proj if hasattr(block, "attn") else block.self_attn.o_proj
            hooks.enter_context(mixer.register_forward_pre_hook(partial(visit, layer)))
        # No token looks ahead, so the padding changes nothing.
        ids = pad_sequence(texts, batch_first=True).to(model.device)
        logits = model(ids, use_cache=False).logits[rows, last]
    right, wrong = ([getattr(swap, side) for swap in swaps] for side in ("right", "wrong"))
    return (logits[rows, right] - logits[rows, wrong]).double().cpu().numpy(), written
