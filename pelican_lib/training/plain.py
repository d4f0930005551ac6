"""The recipe `fast` and its training, written out for reading. Tests hold the tuned code to it."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, silu
from transformers import SmolLM3ForCausalLM
from transformers.models.smollm3.modeling_smollm3 import SmolLM3Attention

from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.optimizers import make_optimizers, rate_share
from pelican_lib.training.settings import TrainingSettings


def predict(model: SmolLM3ForCausalLM, tokens: Tensor) -> Tensor:
    """The next token's logits at every position. ``model`` only holds the weights."""
    x = model.model.embed_tokens(tokens)  # [batch, position, width]
    for block in model.model.layers:
        # Attention moves information between positions.
        normed = block.input_layernorm(x)  # RMSNorm
        x = x + attend(block.self_attn, normed)  # [batch, position, width]

        # The feed-forward network (SwiGLU) works on each position alone.
        normed = block.post_attention_layernorm(x)
        gate = silu(block.mlp.gate_proj(normed))  # [batch, position, 2 * width]
        hidden = gate * block.mlp.up_proj(normed)  # [batch, position, 2 * width]
        x = x + block.mlp.down_proj(hidden)  # [batch, position, width]
    x = model.model.norm(x)
    return model.lm_head(x)  # [batch, position, vocabulary]


def attend(layer: SmolLM3Attention, x: Tensor) -> Tensor:
    """Causal self-attention with several heads, in a local or a global layer."""
    batch, length, width = x.shape
    by_head = (batch, length, -1, layer.head_dim)
    query = layer.q_proj(x).view(by_head).transpose(1, 2)  # [batch, head, position, dim]
    key = layer.k_proj(x).view(by_head).transpose(1, 2)  # the same shape
    value = layer.v_proj(x).view(by_head).transpose(1, 2)  # the same shape

    positions = torch.arange(length)
    distance = positions[:, None] - positions  # [query, key]: how far back the key is
    mask = distance < 0  # [query, key]: the causal mask hides the future
    if layer.sliding_window:  # a local layer sees a few tokens, and their order
        mask = mask | (distance >= layer.sliding_window)
        query = rotate(query)
        key = rotate(key)

    scores = query @ key.mT / layer.head_dim**0.5  # [batch, head, query, key]
    scores = scores.masked_fill(mask, -torch.inf)
    weights = scores.softmax(dim=-1)  # [batch, head, query, key]
    heads = weights @ value  # [batch, head, position, dim]
    joined = heads.transpose(1, 2).reshape(batch, length, width)
    return layer.o_proj(joined)  # [batch, position, width]


def rotate(x: Tensor) -> Tensor:
    """Rotary position embedding (RoPE): turn pairs of features by the position."""
    length, dim = x.shape[-2:]
    positions = torch.arange(length)  # [position]
    frequencies = 100 ** (-torch.arange(0, dim, 2) / dim)  # [dim / 2]
    angles = positions[:, None] * frequencies  # [position, dim / 2]
    a, b = x.chunk(2, dim=-1)  # each [batch, head, position, dim / 2]
    turned_a = a * angles.cos() - b * angles.sin()
    turned_b = b * angles.cos() + a * angles.sin()
    return torch.cat([turned_a, turned_b], dim=-1)  # [batch, head, position, dim]


def loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy: the mean surprise, in nats, at each token that came next."""
    logits = logits.flatten(0, 1)  # [batch * position, vocabulary]
    targets = targets.flatten()  # [batch * position]
    return cross_entropy(logits, targets)  # it skips the padding, whose target is -100


def train(
    model: SmolLM3ForCausalLM, data: Sequences, settings: TrainingSettings, seed: int
) -> list[float]:
    """Change the model's weights, and return each step's loss."""
    optimizers = make_optimizers(model, settings)  # Muon, and AdamW at the two ends
    order = shuffled_rows(len(data), settings.batch_size, seed)
    losses = []
    for step in range(settings.steps):
        (batch,) = data.batches(next(order), max_tokens=10**9)  # in one piece
        inputs = torch.from_numpy(batch.inputs)  # [batch, position]
        targets = torch.from_numpy(batch.targets)  # the inputs, one position on

        logits = predict(model, inputs)  # [batch, position, vocabulary]
        batch_loss = loss(logits, targets)
        model.zero_grad()
        batch_loss.backward()

        share = rate_share(step, settings)  # learning-rate schedule: warm-up, level, decay
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = share * group["peak_lr"]
            optimizer.step()
        losses.append(batch_loss.item())
    return losses
