"""A model's weights as the one run of numbers that the C++ reads, and the way back."""

import torch
from torch import Tensor
from torch.nn import LayerNorm
from torch.nn.functional import pad
from transformers import PreTrainedModel

from pelican_lib.training.kernel.binding import Shape

_IN_ORDER = (
    *(f"self_attn.{name}_proj" for name in "qkvo"),
    *(f"mlp.{name}_proj" for name in ("gate", "up", "down")),
)


class FastLayout:
    """As in ``fast.hpp``. A pass has at most ``capacity`` tokens."""

    def __init__(self, model: PreTrainedModel, capacity: int) -> None:
        config, base = model.config, model.model
        inner = [block.get_submodule(name) for block in base.layers for name in _IN_ORDER]
        self._weights = [part.weight for part in (base.embed_tokens, *inner, model.lm_head)]
        self._sizes = [weight.numel() for weight in self._weights]
        self._flat = torch.zeros(sum(self._sizes))
        turns = torch.arange(capacity)[:, None] * base.rotary_emb.inv_freq
        self._angles = torch.cat([turns.cos(), turns.sin()], dim=1)
        local = [kind == "sliding_attention" for kind in config.layer_types]
        self._windows = torch.tensor(local).int() * min(config.sliding_window, capacity)
        self.shape = _shape(model, config.intermediate_size, capacity, epsilon=config.rms_norm_eps)
        self.shape.windows, self.shape.angles = self._windows.data_ptr(), self._angles.data_ptr()

    @staticmethod
    def serves(model: PreTrainedModel) -> bool:
        """Whether the model is still as its recipe built it, and has no noise."""
        weights = model.parameters()
        as_built = all(w.requires_grad if w.ndim == 2 else (w == 1).all() for w in weights)
        return as_built and not getattr(model.config, "attention_noise", 0)

    @torch.no_grad()
    def numbers(self) -> Tensor:
        """The weights as they are now."""
        return torch.cat([weight.view(-1) for weight in self._weights], out=self._flat)

    def receive(self, numbers: Tensor, gradient: Tensor) -> None:
        """Give each weight its part of the gradient of ``numbers``."""
        for weight, part in zip(self._weights, gradient.split(self._sizes), strict=True):
            weight.grad = part.view_as(weight)


class Gpt2Layout:
    """As in ``gpt2.hpp``. autograd takes the gradient through the folded norms and tied weights."""

    def __init__(self, model: PreTrainedModel, capacity: int) -> None:
        self._model, config = model, model.config
        rates = {"epsilon": config.layer_norm_epsilon, "dropout": config.resid_pdrop}
        self.shape = _shape(model, 4 * config.n_embd, capacity, gpt2=True, **rates)

    @staticmethod
    def serves(model: PreTrainedModel) -> bool:
        """Whether all its dropout has the rate in its configuration."""
        rates = {part.p for part in model.modules() if isinstance(part, torch.nn.Dropout)}
        return rates == {model.config.resid_pdrop}

    def numbers(self) -> Tensor:
        """The weights as they are now."""
        base = self._model.transformer
        further = self.shape.capacity - len(base.wpe.weight)  # fewer than none are cut off
        parts = [base.wte.weight, pad(base.wpe.weight, (0, 0, 0, further))]
        for block in base.h:
            qkv, up = block.attn.c_attn, block.mlp.c_fc
            parts += _after_norm(block.ln_1, qkv.weight.T, qkv.bias)
            parts += [block.attn.c_proj.weight.T, block.attn.c_proj.bias]
            parts += _after_norm(block.ln_2, up.weight.T, up.bias)
            parts += [block.mlp.c_proj.weight.T, block.mlp.c_proj.bias]
        parts += _after_norm(base.ln_f, self._model.lm_head.weight, 0.0)
        return torch.cat([part.flatten() for part in parts])

    def receive(self, numbers: Tensor, gradient: Tensor) -> None:
        """Give each weight its part of the gradient of ``numbers``."""
        self._model.zero_grad()
        numbers.backward(gradient)


LAYOUTS: dict[str, type[FastLayout | Gpt2Layout]] = {"smollm3": FastLayout, "gpt2": Gpt2Layout}


def _after_norm(norm: LayerNorm, weight: Tensor, bias: Tensor | float) -> list[Tensor]:
    return [weight * norm.weight, weight @ norm.bias + bias]


def _shape(model: PreTrainedModel, hidden: int, capacity: int, **rest: float) -> Shape:
    config = model.config
    sizes = config.hidden_size, hidden, config.num_attention_heads, config.num_hidden_layers
    return Shape(config.vocab_size, *sizes, capacity, **rest)
