"""Look inside any transformers causal model, given token ids."""

import copy
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.training.recipes import blocks


@torch.no_grad()
def attention(model: PreTrainedModel, tokens: Sequence[int]) -> np.ndarray:
    """The weights, indexed ``[layer, head, from, to]``."""
    usual = model.config._attn_implementation
    model.set_attn_implementation("eager")  # the fused kernel never forms the weights
    try:
        layers = model(_ids(model, tokens), output_attentions=True).get("attentions")
    finally:
        model.set_attn_implementation(usual)
    if not layers:
        raise PelicanError("This model has no attention to show.")
    return torch.cat(layers).cpu().numpy()


@torch.no_grad()
def patch(
    model: PreTrainedModel, source: Sequence[int], target: Sequence[int], rivals: tuple[int, int]
) -> np.ndarray:
    """Run ``target`` with one of ``source``'s hidden states, for each ``[layer, position]``.

    The state is the one that enters the layer. A result is how far that moves the next token's
    log-odds between the two ``rivals``: 0 is not at all, and 1 is all the way to ``source``'s.
    It has no bounds.
    """

    def odds(ids: Tensor) -> Tensor:
        logits = model(ids, use_cache=False).logits[:, -1]
        return logits[:, rivals[0]] - logits[:, rivals[1]]

    def put(state: Tensor, places: Tensor, _: Any, inputs: tuple[Tensor, ...]) -> Any:
        hidden = inputs[0].clone()
        hidden[torch.arange(len(places)), places] = state[0, places]
        return (hidden, *inputs[1:])

    states = model(_ids(model, source), output_hidden_states=True).hidden_states
    start, end = odds(_ids(model, target)), odds(_ids(model, source))
    if abs(float(end - start)) < 1e-4:
        raise PelicanError("The two prompts give the same odds, so there is nothing to move.")
    effects = []
    for block, state in zip(blocks(model), states, strict=False):
        for places in torch.arange(len(target)).split(32):
            with block.register_forward_pre_hook(partial(put, state, places)):
                effects.append(odds(_ids(model, target).expand(len(places), -1)))
    return ((torch.cat(effects) - start) / (end - start)).view(-1, len(target)).cpu().numpy()


def without(model: PreTrainedModel, heads: Iterable[tuple[int, int]]) -> PreTrainedModel:
    """A copy of the model in which these heads write nothing."""
    model = copy.deepcopy(model)
    size = model.config.hidden_size // model.config.num_attention_heads
    for layer, head in heads:
        block: Any = blocks(model)[layer]
        # GPT-2 stores its matrices transposed.
        weight = (
            block.attn.c_proj.weight.T if hasattr(block, "attn") else block.self_attn.o_proj.weight
        )
        weight.detach()[:, head * size : (head + 1) * size] = 0
    return model


def _ids(model: PreTrainedModel, tokens: Sequence[int]) -> Tensor:
    return torch.tensor([tokens], device=model.device)
