"""The recipe `fast` and its training, written out for reading. Tests hold the tuned code to it."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, silu
from transformers import SmolLM3ForCausalLM

from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.optimizers import make_optimizers, rate_share
from pelican_lib.training.settings import TrainingSettings


def predict(model: SmolLM3ForCausalLM, tokens: Tensor) -> Tensor:
    """The logits of the next token, at every place of every row. ``model`` holds the weights."""
    config, places = model.config, torch.arange(tokens.shape[1])
    back = places[:, None] - places  # how far each key lies behind each query
    x = model.model.embed_tokens(tokens)
    for block, kind in zip(model.model.layers, config.layer_types, strict=True):
        h, attention, mlp = block.input_layernorm(x), block.self_attn, block.mlp
        query, key, value = (
            project(h).unflatten(-1, (config.num_attention_heads, -1)).transpose(1, 2)
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        hidden = back < 0  # a global layer sees all the past, and not where anything stands
        if kind == "sliding_attention":  # a local layer sees a few tokens, and their order
            hidden = hidden | (back >= config.sliding_window)
            query, key = rotate(query), rotate(key)
        scores = (query @ key.mT / key.shape[-1] ** 0.5).masked_fill(hidden, -torch.inf)
        x = x + attention.o_proj((scores.softmax(-1) @ value).transpose(1, 2).flatten(2))
        h = block.post_attention_layernorm(x)
        x = x + mlp.down_proj(silu(mlp.gate_proj(h)) * mlp.up_proj(h))
    return model.lm_head(model.model.norm(x))


def rotate(x: Tensor) -> Tensor:
    """Turn each pair of features by an angle that grows with the place."""
    a, b = x.chunk(2, dim=-1)
    angle = torch.arange(x.shape[-2])[:, None] * 100 ** (-torch.arange(a.shape[-1]) / a.shape[-1])
    return torch.cat([a * angle.cos() - b * angle.sin(), b * angle.cos() + a * angle.sin()], -1)


def loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean surprise, in nats, at each token that came next. Padding has no target."""
    return cross_entropy(logits.flatten(0, 1), targets.flatten())


def train(
    model: SmolLM3ForCausalLM, data: Sequences, settings: TrainingSettings, seed: int
) -> list[float]:
    """Change the model's weights, and return each step's loss."""
    optimizers, losses = make_optimizers(model, settings), []  # Muon, and AdamW at the two ends
    batches = shuffled_rows(len(data), settings.batch_size, seed)
    for step in range(settings.steps):
        (batch,) = data.batches(next(batches), max_tokens=10**9)
        inputs, targets = map(torch.from_numpy, batch)  # the targets are the inputs, one place on
        surprise = loss(predict(model, inputs), targets)
        model.zero_grad()
        surprise.backward()
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * rate_share(step, settings)  # up, level, down
            optimizer.step()
        losses.append(surprise.item())
    return losses
