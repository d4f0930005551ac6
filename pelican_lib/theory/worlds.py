"""Worlds for the bound: random ones, and small ones that each make a point."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pelican_lib.theory.reasoning import Rule, Writer
from pelican_lib.theory.world import World, check_size, log, normalised
from pelican_lib.theory.world_file import parse_world


def random_world(rng: np.random.Generator) -> World:
    """A small world with no structure: a third of its entries are 0, and priors reach 1e-300."""
    latents, inputs, labels = rng.integers(1, 7, size=3)

    def distribution(*shape: int) -> np.ndarray:
        weights = rng.exponential(size=shape)
        kept = (rng.random(shape) > 1 / 3) | (weights == weights.max(axis=-1, keepdims=True))
        return normalised(log(weights * kept))

    return _numbered(
        normalised(-np.log(10) * 300 ** rng.uniform(-1, 1, size=latents)),
        distribution(latents, inputs),
        distribution(latents, inputs, labels),
        log(np.minimum(rng.uniform(0.01, 1.5, size=latents), 1)),
    )


def task_world(
    rng: np.random.Generator,
    *,
    latents: int,
    inputs: int,
    target_prior: float,
    label_noise: float,
    delimiter: float,
) -> World:
    """Latents that each give the inputs two labels at random, and favour some of the inputs."""
    check_size(latents, inputs, 2)
    usual = np.eye(2)[rng.integers(2, size=(latents, inputs))]
    return _numbered(
        log([target_prior, *[(1 - target_prior) / (latents - 1)] * (latents - 1)]),
        log(rng.dirichlet(np.full(inputs, 3.0), size=latents)),
        log(usual * (1 - label_noise) + (1 - usual) * label_noise),
        log(np.full(latents, delimiter)),
    )


def reasoning_first() -> World:
    """The target is never wrong, but it nearly always writes a reasoning step first."""
    return _one_input({"right": 0.01, "step": 0.99}, {"right": 0.25, "wrong": 0.25, "step": 0.5})


def telling_inputs() -> World:
    """The target labels with certainty and favours one input. The rival favours the other."""
    coin = {"foo": 0.5, "bar": 0.5}
    return _two_latents(
        {"inputs": {"a": 0.9, "b": 0.1}, "labels": {"a": {"foo": 1}, "b": {"bar": 1}}},
        {"inputs": {"a": 0.1, "b": 0.9}, "labels": {"a": coin, "b": coin}},
    )


def stubborn_rival() -> World:
    """The target is rare, and the rival is only just wrong."""
    return _one_input({"right": 1}, {"right": 0.4, "wrong": 0.6}, prior=0.001)


def two_right_outputs() -> World:
    """Both u and v are right. The target seldom says v, and the rival says v or is wrong."""
    return _one_input({"u": 0.99, "v": 0.01}, {"v": 0.5, "wrong": 0.5})


def storm_writer(p_drop: float = 0.25) -> Writer:
    """A chain from a storm to a refund, with side issues that the writer may stray into."""
    rules = (
        Rule(("storm",), "power cut"),
        Rule(("power cut",), "cold stove"),
        Rule(("cold stove", "order"), "cold soup"),
        Rule(("cold soup",), "complaint"),
        Rule(("complaint",), "refund"),
        Rule(("storm",), "wet coats"),
        Rule(("power cut",), "candles"),
    )
    return Writer(rules, frozenset({"storm", "order"}), p_drop)


def _numbered(
    log_prior: np.ndarray, log_input: np.ndarray, log_label: np.ndarray, log_delimiter: np.ndarray
) -> World:
    latents, inputs, labels = (
        tuple(f"{letter}{i}" for i in range(count))
        for letter, count in zip("zxr", log_label.shape, strict=True)
    )
    return World(latents, inputs, labels, log_prior, log_input, log_label, log_delimiter)


def _one_input(
    target: Mapping[str, float], rival: Mapping[str, float], prior: float = 0.5
) -> World:
    first, second = ({"inputs": {"x": 1}, "labels": {"x": row}} for row in (target, rival))
    return _two_latents(first, second, prior)


def _two_latents(target: dict[str, Any], rival: dict[str, Any], prior: float = 0.5) -> World:
    latents = {
        "target": {**target, "prior": prior, "delimiter": 1},
        "rival": {**rival, "prior": 1 - prior, "delimiter": 1},
    }
    return parse_world({"target": "target", "latents": latents, "examples": []})[0]
