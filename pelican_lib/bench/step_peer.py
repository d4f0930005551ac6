"""The recipe ``fast`` in JAX, with a whole step compiled as one program."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array
from jax import numpy as jnp
from transformers import PreTrainedModel

Weights = dict[str, Array]
EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"
ADAM_RATES = {EMBEDDING: 5, HEAD: 0.4}  # times the rate of Muon, which takes the other weights
QUERIES = 128  # a global layer takes this many at a time, and skips the keys after them


def trainer(model: PreTrainedModel, rate: float, rows_in_a_pass: int) -> Callable[..., float]:
    """A function that learns from rows of one length at a constant rate, and gives their loss.

    It trains a copy of the model's weights, with no weight decay.
    """
    weights = {n: jnp.array(w.detach().numpy()) for n, w in model.named_parameters() if w.ndim == 2}
    state = weights, *(jax.tree.map(jnp.zeros_like, weights) for _ in range(2)), jnp.zeros(())
    compiled = jax.jit(partial(_step, model.config, rate), donate_argnums=0)

    def step(rows: np.ndarray) -> float:
        nonlocal state
        state, loss = compiled(state, rows.reshape(-1, rows_in_a_pass, rows.shape[1]))
        return float(loss)

    return step


def multiplier(square: np.ndarray) -> Callable[[], object]:
    """A function that squares the matrix."""
    on_device = jnp.array(square)
    return lambda: (on_device @ on_device).block_until_ready()


def _step(config: Any, rate: float, state: Any, passes: Array) -> tuple[Any, Array]:
    weights, averages, squares, count = state

    def add_pass(total: Weights, rows: Array) -> tuple[Weights, Array]:
        loss, gradients = jax.value_and_grad(_loss)(weights, config, rows)
        return jax.tree.map(lambda a, b: a + b / len(passes), total, gradients), loss

    gradients, losses = jax.lax.scan(add_pass, jax.tree.map(jnp.zeros_like, weights), passes)
    count += 1
    for name, gradient in gradients.items():
        if name in ADAM_RATES:
            averages[name] = 0.8 * averages[name] + 0.2 * gradient
            squares[name] = 0.95 * squares[name] + 0.05 * gradient**2
            spread = jnp.sqrt(squares[name] / (1 - 0.95**count)) + 1e-8
            update = ADAM_RATES[name] * averages[name] / (1 - 0.8**count) / spread
        else:
            averages[name] = 0.95 * averages[name] + 0.05 * gradient
            update = _orthogonalise(0.05 * gradient + 0.95 * averages[name])
        weights[name] -= rate * update
    return (weights, averages, squares, count), losses.mean()


def _orthogonalise(x: Array) -> Array:
    if x.shape[0] > x.shape[1]:
        return _orthogonalise(x.T).T * (x.shape[0] / x.shape[1]) ** 0.5
    x /= jnp.maximum(jnp.linalg.norm(x), 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.7750 * gram) @ x
    return x


def _loss(weights: Weights, config: Any, rows: Array) -> Array:
    def normed(x: Array) -> Array:
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + config.rms_norm_eps)

    def through(x: Array, layer: int, *names: str) -> Array:
        parts = [weights[f"model.layers.{layer}.{name}_proj.weight"] for name in names]
        return x @ jnp.concatenate(parts).T

    x = weights[EMBEDDING][rows[:, :-1]]
    for layer, kind in enumerate(config.layer_types):
        joined = through(normed(x), layer, "self_attn.q", "self_attn.k", "self_attn.v")
        joined = joined.reshape(*x.shape[:2], 3, config.num_attention_heads, -1)
        query, key, value = joined.transpose(2, 0, 3, 1, 4)
        if kind == "sliding_attention":
            mixed = _local(_rotate(query), _rotate(key), value, config.sliding_window)
        else:
            mixed = _global(query, key, value)
        x += through(mixed.swapaxes(1, 2).reshape(x.shape), layer, "self_attn.o")
        gate, up = jnp.split(through(normed(x), layer, "mlp.gate", "mlp.up"), 2, axis=-1)
        x += through(jax.nn.silu(gate) * up, layer, "mlp.down")
    surprise = -jax.nn.log_softmax(normed(x) @ weights[HEAD].T)
    return jnp.take_along_axis(surprise, rows[:, 1:, None], axis=-1).mean()


def _rotate(x: Array) -> Array:
    a, b = jnp.split(x, 2, axis=-1)
    angle = np.arange(x.shape[-2])[:, None] * 100 ** (-np.arange(a.shape[-1]) / a.shape[-1])
    cos, sin = np.cos(angle), np.sin(angle)
    return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)


def _attend(query: Array, key: Array, value: Array, seen: np.ndarray) -> Array:
    scores = query @ key.swapaxes(-1, -2) / key.shape[-1] ** 0.5
    return jax.nn.softmax(jnp.where(seen, scores, -jnp.inf)) @ value


def _global(query: Array, key: Array, value: Array) -> Array:
    seen, parts = np.tri(query.shape[2], dtype=bool), []
    for end in range(QUERIES, len(seen) + QUERIES, QUERIES):
        own = slice(end - QUERIES, end)
        parts.append(_attend(query[:, :, own], key[:, :, :end], value[:, :, :end], seen[own, :end]))
    return jnp.concatenate(parts, axis=2)


def _local(query: Array, key: Array, value: Array, window: int) -> Array:
    """Each block of ``window`` queries meets its own keys and those of the block before."""

    def blocks(x: Array) -> Array:
        return x.reshape(*x.shape[:2], -1, window, x.shape[-1])

    def with_previous(x: Array) -> Array:
        return jnp.concatenate([jnp.roll(blocks(x), 1, axis=2), blocks(x)], axis=3)

    places = np.arange(query.shape[2]).reshape(-1, window, 1)
    keys = places[:, :1] + np.arange(-window, window)
    seen = (keys >= 0) & (keys <= places) & (keys > places - window)
    mixed = _attend(blocks(query), with_previous(key), with_previous(value), seen)
    return mixed.reshape(query.shape)
