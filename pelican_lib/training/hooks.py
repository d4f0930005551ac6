"""Read or replace the activations of a transformers causal model. ``attach`` is the one hook.

An activation has one of these names, and every layer has its own:

``residual``, ``[batch, position, width]``
    The residual stream as it enters the layer.
``heads``, ``[batch, position, head, head width]``
    Each head's output, before the projection that mixes the heads.
``attention``, ``[batch, head, query, key]``
    The attention weights. They can only be read: to change what a head does, replace its output.
"""

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.training.recipes import blocks

Name = Literal["residual", "heads", "attention"]
Head = tuple[int, int]
"""A layer, and a head's number in it."""
Hook = Callable[[int, Tensor], Tensor | None]
"""Takes a layer's number and its activation. Returns a replacement, or ``None`` to leave it."""

PATCHES_IN_A_BATCH = 32
# What the architectures call these parts. Ours comes first, and then GPT-2.
_ATTENTION_NAMES = ("self_attn", "attn", "attention", "self_attention")
_PROJECTION_NAMES = ("o_proj", "c_proj", "dense", "out_proj")


def attach(model: PreTrainedModel, name: Name, hook: Hook) -> ExitStack:
    """Call ``hook`` on this activation of every layer, until the result's ``with`` block ends.

    ``inference.tokens`` packs all its prompts into one row. A hook on ``residual`` or ``heads``
    takes effect there too, but it must treat every position alike.
    """
    attach_to = {"residual": _on_residual, "heads": _on_heads, "attention": _on_attention}[name]
    with ExitStack() as undo:
        attach_to(model, hook, undo)
        return undo.pop_all()


@torch.no_grad()
def read(model: PreTrainedModel, name: Name, tokens: Sequence[int]) -> Tensor:
    """This activation for one text, with the layers stacked in place of the batch."""
    layers: list[Tensor] = []
    with attach(model, name, lambda _, activation: layers.append(activation)):
        model(_as_batch(model, tokens), use_cache=False)
    return torch.cat(layers)


def attention(model: PreTrainedModel, tokens: Sequence[int]) -> np.ndarray:
    """The attention weights, indexed ``[layer, head, query, key]``."""
    return read(model, "attention", tokens).cpu().numpy()


def without(model: PreTrainedModel, heads: Iterable[Head]) -> PreTrainedModel:
    """A copy of the model in which these heads write nothing. It is for testing, not for saving."""
    removed = list(heads)

    def ablate(layer: int, outputs: Tensor) -> Tensor:
        outputs = outputs.clone()
        outputs[:, :, [head for its_layer, head in removed if its_layer == layer]] = 0
        return outputs

    ablated = copy.deepcopy(model)
    attach(ablated, "heads", ablate)
    return ablated


@torch.no_grad()
def patch(
    model: PreTrainedModel, source: Sequence[int], target: Sequence[int], rivals: tuple[int, int]
) -> np.ndarray:
    """Run ``target`` with one state of ``source``'s residual stream, for each layer and position.

    A result is how far that moves the next token's log-odds between the two ``rivals``: 0 is not
    at all, and 1 is all the way to ``source``'s. It has no bounds.
    """

    def log_odds(tokens: Sequence[int], copies: int = 1) -> Tensor:
        batch = _as_batch(model, tokens).expand(copies, -1)
        logits = model(batch, use_cache=False).logits[:, -1]
        return logits[:, rivals[0]] - logits[:, rivals[1]]

    start, end = log_odds(target), log_odds(source)
    if abs(float(end - start)) < 1e-4:
        raise PelicanError("The two prompts give the same odds, so there is nothing to move.")
    states = read(model, "residual", source)  # [layer, position, width]

    def put(patched_layer: int, positions: Tensor, layer: int, residual: Tensor) -> Tensor | None:
        """Each row of the batch has one position patched."""
        if layer != patched_layer:
            return None
        residual = residual.clone()
        residual[torch.arange(len(positions)), positions] = states[layer, positions]
        return residual

    patched = []
    for layer in range(len(states)):
        for positions in torch.arange(len(target)).split(PATCHES_IN_A_BATCH):
            with attach(model, "residual", partial(put, layer, positions)):
                patched.append(log_odds(target, copies=len(positions)))
    effects = (torch.cat(patched) - start) / (end - start)
    return effects.view(len(states), len(target)).cpu().numpy()


def _on_residual(model: PreTrainedModel, hook: Hook, undo: ExitStack) -> None:
    for layer, block in enumerate(blocks(model)):
        undo.enter_context(_on_input(block, partial(hook, layer)))


def _on_heads(model: PreTrainedModel, hook: Hook, undo: ExitStack) -> None:
    def visit(layer: int, joined: Tensor) -> Tensor | None:
        replacement = hook(layer, joined.unflatten(-1, (model.config.num_attention_heads, -1)))
        return None if replacement is None else replacement.flatten(-2)

    for layer, module in _attention_modules(model).items():
        name = next((name for name in _PROJECTION_NAMES if hasattr(module, name)), None)
        if name is None:
            raise PelicanError(f"Can't find the heads' outputs in a {type(module).__name__}.")
        # The engine's twin of a model swaps each linear layer for a faster one, and would lose a
        # hook on the projection itself. It keeps a wrapper.
        projection = getattr(module, name)
        wrapper = nn.Sequential(projection)
        _on_input(wrapper, partial(visit, layer))
        setattr(module, name, wrapper)
        undo.callback(setattr, module, name, projection)


def _on_attention(model: PreTrainedModel, hook: Hook, undo: ExitStack) -> None:
    def visit(layer: int, _module: nn.Module, _inputs: Any, outputs: tuple[Any, ...]) -> None:
        weights = outputs[1]
        if weights is None:
            raise PelicanError("Only the model's own forward pass forms its attention weights.")
        if hook(layer, weights) is not None:
            raise PelicanError("Attention weights can't be replaced. Replace the heads' outputs.")

    for layer, module in _attention_modules(model).items():
        undo.enter_context(module.register_forward_hook(partial(visit, layer)))
    undo.callback(model.set_attn_implementation, model.config._attn_implementation)
    model.set_attn_implementation("eager")  # a fused kernel never forms the weights


def _on_input(module: nn.Module, visit: Callable[[Tensor], Tensor | None]) -> Any:
    # A closure, since the twin is a deep copy, which would copy the arguments of a `partial`.
    def replace(_module: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...] | None:
        replacement = visit(inputs[0])
        return None if replacement is None else (replacement, *inputs[1:])

    return module.register_forward_pre_hook(replace)


def _attention_modules(model: PreTrainedModel) -> dict[int, nn.Module]:
    found = {
        layer: module
        for layer, block in enumerate(blocks(model))
        for name, module in block.named_children()
        if name in _ATTENTION_NAMES
    }
    if not found:
        raise PelicanError("This model has no attention to show.")
    return found


def _as_batch(model: PreTrainedModel, tokens: Sequence[int]) -> Tensor:
    return torch.tensor([tokens], device=model.device)
