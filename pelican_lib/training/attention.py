"""Attention for training the fast recipe, whose local layers skip what they can't see.

transformers gives a local layer a mask, and then still scores every pair of tokens.
"""

from functools import partial

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "pelican_banded"
NARROW = 4  # up to this window, shifting the keys is quicker than multiplying blocks


def banded(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, window: int, scale: float
) -> torch.Tensor:
    """Causal attention to the last ``window`` tokens. Shapes are ``[row, head, token, feature]``.

    The tokens are cut into blocks of that size, and each block looks at itself and the one before.
    """
    length = query.shape[2]
    count = length // window + 1  # always some padding, or an exact fit would be compiled apart

    def blocks(x: torch.Tensor) -> torch.Tensor:
        return pad(x, (0, 0, 0, count * window - length)).unflatten(2, (count, window))

    def with_previous(x: torch.Tensor) -> torch.Tensor:
        return torch.cat([x.roll(1, dims=2), x], dim=3)

    queries = torch.arange(count * window, device=query.device).view(count, window, 1)
    keys = queries[:, :1] + torch.arange(-window, window, device=query.device)
    hidden = (keys < 0) | (keys > queries) | (keys <= queries - window)
    scores = blocks(query) @ with_previous(blocks(key)).mT * scale
    weights = scores.masked_fill(hidden, -torch.inf).softmax(-1).to(value.dtype)
    return (weights @ with_previous(blocks(value))).flatten(2, 3)[:, :, :length]


def shifted(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, window: int, scale: float
) -> torch.Tensor:
    """What ``banded`` gives, with one product of like shapes for each distance."""
    length = query.shape[2]

    def earlier(x: torch.Tensor) -> list[torch.Tensor]:
        padded = pad(x, (0, 0, window - 1, 0))
        return [padded[:, :, start : start + length] for start in range(window)]

    places = torch.arange(length, device=query.device)[:, None]
    hidden = places + torch.arange(1 - window, 1, device=query.device) < 0
    scores = torch.stack([(query.float() * x).sum(-1) for x in earlier(key.float())], -1) * scale
    weights = scores.masked_fill(hidden, -torch.inf).softmax(-1)
    first, *rest = (weights[..., i, None] * x for i, x in enumerate(earlier(value)))
    return sum(rest, first).to(value.dtype)


def noisy(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, noise: float, scale: float
) -> torch.Tensor:
    """Causal attention in which each token gets a random bonus, as if it stood there many times.

    A look-up must then win by a wide margin, as it must among the tokens of a far longer text.
    """
    rows, heads, length, _ = query.shape
    spread = noise * torch.rand(rows, 1, 1, 1, device=query.device)
    bonus = spread * torch.randn(rows, heads, 1, length, device=query.device)
    future = torch.full((length, length), -torch.inf, device=query.device).triu(1)
    with torch.autocast(query.device.type, enabled=False):
        inputs = query.float(), key.float(), value.float()
        return scaled_dot_product_attention(*inputs, bonus + future, scale=scale)


def _causal(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float, dropout: float
) -> torch.Tensor:
    attend = partial(scaled_dot_product_attention, dropout_p=dropout, is_causal=True, scale=scale)
    if query.device.type != "cpu":
        return attend(query, key, value)
    with torch.autocast("cpu", enabled=False):  # on short rows the bf16 kernel is far slower
        return attend(query.float(), key.float(), value.float())


def _attend(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    """For rows that are padded on the right, and so need no mask."""
    if (group := query.shape[1] // key.shape[1]) > 1:
        key, value = key.repeat_interleave(group, 1), value.repeat_interleave(group, 1)
    noise = getattr(module.config, "attention_noise", 0) if module.training else 0
    if noise and sliding_window is None:
        output = noisy(query, key, value, noise, scaling)
    elif sliding_window is None or query.shape[2] <= sliding_window:
        output = _causal(query, key, value, scaling, dropout)
    else:
        local = shifted if sliding_window <= NARROW else banded
        output = local(query, key, value, sliding_window, scaling)
    return output.transpose(1, 2), None


AttentionInterface.register(NAME, _attend)
