"""A twin of a transformers model with the same weights and faster layers.

The model's own classes still do the work. We change only how they attend and multiply, so one
engine serves every architecture in ``ARCHITECTURES``.
"""

import copy
import itertools
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, PreTrainedModel
from transformers.activations import NewGELUActivation
from transformers.models.gpt2.modeling_gpt2 import GPT2MLP
from transformers.pytorch_utils import Conv1D

from pelican_lib.inference.int16 import Int16Linear, fits

ARCHITECTURES = (
    "gemma",
    "gemma3_text",
    "gpt2",
    "gpt_neox",
    "granite",
    "llama",
    "mistral",
    "nanochat",
    "olmo2",
    "phi3",
    "qwen2",
    "qwen3",
    "smollm3",
)
"""Those whose tokens meet only in softmax attention. Each is tested against its own forward."""


def has_twin(model: PreTrainedModel) -> bool:
    """Whether a token's result depends only on its position and on the tokens before it."""
    config = model.config
    rotary = str(getattr(config, "rope_parameters", ""))
    follows_length = "dynamic" in rotary or "longrope" in rotary
    two_way = getattr(config, "use_bidirectional_attention", False)
    unusual = follows_length or two_way or own_classes(model)
    return config.model_type in ARCHITECTURES and not unusual


def own_classes(model: nn.Module) -> list[str]:
    """The parts of a model that are a researcher's own code."""
    kinds = {type(part) for part in model.modules()}
    usual = ("torch.", "transformers.", "pelican_lib.")
    return sorted(kind.__qualname__ for kind in kinds if not kind.__module__.startswith(usual))


class PackedLinear(nn.Module):
    """A linear layer whose weights are laid out once for oneDNN, not again at every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 64)
        self.bias = bias
        self.gelu = False  # done in the same kernel

    def forward(self, inputs: Tensor) -> Tensor:
        then, form = ("gelu", "tanh") if self.gelu else ("none", "")
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, then, [], form)


class FullPrecisionHead(nn.Module):
    """The output layer in fp32. GPT-2's logits lie near -100, where bf16 moves in steps of 0.5."""

    def __init__(self, head: nn.Linear) -> None:
        super().__init__()
        self.head = copy.deepcopy(head).float()

    def forward(self, hidden: Tensor) -> Tensor:
        return self.head(hidden.float())


class WhereRead(nn.Module):
    """The last block's MLP. No later token sees its output, so it runs only on ``rows``."""

    def __init__(self, mlp: nn.Module) -> None:
        super().__init__()
        self.mlp = mlp
        self.rows = torch.zeros(0, dtype=torch.long)

    def forward(self, hidden: Tensor) -> Tensor:
        if len(self.rows) == hidden.shape[1]:
            return self.mlp(hidden)
        return torch.zeros_like(hidden).index_copy_(1, self.rows, self.mlp(hidden[:, self.rows]))


def twin(
    model: PreTrainedModel, pack: bool, int16: bool = False
) -> tuple[PreTrainedModel, WhereRead]:
    """The twin, which takes an ``attend`` argument, and its last MLP. ``model`` is left alone.

    With ``int16``, the linear layers of its blocks multiply in integers.
    """
    weights = {id(t): t for t in itertools.chain(model.parameters(), model.buffers())}
    copied = copy.deepcopy(model, weights).eval()
    copied.config._attn_implementation = "pelican"
    copied.config.pad_token_id = None  # nothing is padded, and GPT-2 would warn of this token
    if model.dtype != torch.float32:
        copied.set_output_embeddings(FullPrecisionHead(copied.get_output_embeddings()))
    pack = pack and _can_pack(model)
    for name, module in list(copied.named_modules()):
        if isinstance(module, NewGELUActivation):  # the same formula in one kernel, not eight
            copied.set_submodule(name, nn.GELU("tanh"))
        elif type(module) in (nn.Linear, Conv1D):
            weight = module.weight.T if isinstance(module, Conv1D) else module.weight
            if int16 and fits(weight) and module is not copied.get_output_embeddings():
                copied.set_submodule(name, Int16Linear(weight, module.bias))
            elif pack:
                copied.set_submodule(name, PackedLinear(weight, module.bias))
    for mlp in copied.modules():
        gelu = isinstance(mlp, GPT2MLP) and getattr(mlp.act, "approximate", "") == "tanh"
        if gelu and isinstance(mlp.c_fc, PackedLinear | Int16Linear):
            mlp.c_fc.gelu, mlp.act = True, nn.Identity()
    base = copied.base_model
    last = (base.h if hasattr(base, "h") else base.layers)[-1]
    last.mlp = WhereRead(last.mlp)
    return copied, last.mlp


def _can_pack(model: PreTrainedModel) -> bool:
    if model.device.type != "cpu":
        return False
    try:  # the operators are private, and not every build or processor has them
        ones = torch.ones(8, 8, dtype=model.dtype)
        return bool((PackedLinear(ones, None)(ones) == 8).all())
    except (AttributeError, RuntimeError):
        return False


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    new = torch.cat([key, value])  # the batch has one row, so this stacks them
    window = options.get("sliding_window")
    return options["attend"](module.layer_idx, query[0], new, options["scaling"], window)[
        None
    ], None


AttentionInterface.register("pelican", _attention)
