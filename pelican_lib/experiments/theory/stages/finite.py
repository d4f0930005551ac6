"""The stages that need no trained model. Each returns a table of the record."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.progress import progress
from pelican_lib.studies import intervals
from pelican_lib.theory import caveats, expectation, restaurant, worlds
from pelican_lib.theory.identity import split
from pelican_lib.theory.world import World, log
from pelican_lib.theory.world_file import read_world

LONGEST_PROMPT = 10_000
ENUMERATED = 3  # examples in a prompt, where every prompt is listed
CAVEAT_LENGTH = 20


def follow_instructions() -> pd.DataFrame:
    """Each model's accuracy on each task in the restaurant language."""
    return pd.DataFrame(restaurant.instruction_accuracy()).melt(
        var_name="model", value_name="accuracy"
    )


def check_proofs(settings: Settings) -> pd.DataFrame:
    """The identity, the theorem and the corollary, in a row for each random world."""
    rng = np.random.default_rng([settings.seed, 0])
    rows = []
    for _ in progress(range(settings.random_worlds), "Random worlds"):
        world = worlds.random_world(rng)
        prompt = world.sample(rng, 1, round(LONGEST_PROMPT ** rng.random()))[0]
        terms = split(world, prompt)
        forgetful = split(world, prompt[:, None]).log_likelihood[:, -1].sum()
        certain = _with_certain_target(world)
        means = expectation.expected_terms(certain, ENUMERATED)
        divergence = expectation.expected_divergence(certain, ENUMERATED)
        rows.append(
            {
                "examples": len(prompt),
                "log_prior": world.log_prior[world.target],
                "residual": np.abs(terms.residual).max(),
                "theorem_slack": (terms.log_likelihood - terms.bound).min(),
                "forgetful_slack": forgetful - terms.bound[-1],
                "divergence_error": abs(means["input_term"] - divergence),
                "corollary_slack": means["log_likelihood"] - means["prior_term"],
            }
        )
    return pd.DataFrame(rows)


def input_term_three_ways(settings: Settings) -> pd.DataFrame:
    """The expected input term by enumeration, as a sum of divergences, and by Monte Carlo."""
    world = worlds.telling_inputs()
    prompts = world.sample(np.random.default_rng([settings.seed, 1]), settings.prompts, ENUMERATED)
    sampled = intervals.mean(split(world, prompts).input_term[:, -1])
    listed = expectation.expected_terms(world, ENUMERATED)["input_term"]
    divergence = expectation.expected_divergence(world, ENUMERATED)
    return pd.DataFrame(
        [
            {"method": "every prompt", "value": listed},
            {"method": "sum of divergences", "value": divergence},
            {"method": "Monte Carlo", "value": sampled.value}
            | {"low": sampled.low, "high": sampled.high},
        ]
    )


def make_world(settings: Settings) -> World:
    """The world in ``world_file``, or else a generated one."""
    if settings.world_file:
        return read_world(settings.world_file)[0]
    return worlds.task_world(
        np.random.default_rng([settings.seed, 2]),
        latents=settings.latents,
        inputs=settings.inputs,
        target_prior=settings.target_prior,
        label_noise=settings.label_noise,
        delimiter=settings.delimiter,
    )


def draw_prompts(settings: Settings, world: World) -> np.ndarray:
    """Encoded prompts that the world's target writes."""
    rng = np.random.default_rng([settings.seed, 3])
    return world.sample(rng, settings.prompts, settings.examples)


def term_curves(settings: Settings, world: World) -> pd.DataFrame:
    """The mean of each term and of the bound after each count of examples."""
    terms = split(world, draw_prompts(settings, world))
    return _curves({**terms._asdict(), "bound": terms.bound})


def prior_curves(settings: Settings) -> pd.DataFrame:
    """The same reviews, labelled with a natural, an arbitrary and a flipped verbalizer."""
    choices = restaurant.verbalizer_worlds(settings.natural_prior, settings.flipped_prior)
    tables = []
    for verbalizer, world in choices.items():
        terms = split(world, draw_prompts(settings, world))
        chance = np.exp(np.diff(terms.log_likelihood, prepend=np.nan))
        curves = {"loss": -terms.log_likelihood, "bound": -terms.bound, "right_label": chance}
        tables.append(_curves(curves).assign(verbalizer=verbalizer))
    return pd.concat(tables, ignore_index=True)


def check_caveats() -> pd.DataFrame:
    """Every statement of the five caveats, in its example."""
    found = {
        "second-term": caveats.second_term(
            worlds.reasoning_first(), [("x", "right")] * CAVEAT_LENGTH, ["right", "wrong"]
        ),
        "third-term": caveats.third_term(worlds.telling_inputs(), {"b": 1}, CAVEAT_LENGTH),
        "accuracy": caveats.accuracy_trend(worlds.stubborn_rival(), CAVEAT_LENGTH),
        "generation": caveats.generation(worlds.two_right_outputs(), [("x", "v")] * CAVEAT_LENGTH),
        "description-length": caveats.description_length(worlds.storm_writer(), "refund"),
    }
    return pd.DataFrame(
        {"caveat": name, **row._asdict(), "holds": row.holds}
        for name, rows in found.items()
        for row in rows
    )


def _with_certain_target(world: World) -> World:
    """The corollary's condition: z* leaves no doubt about a label or the delimiter."""
    log_label, log_delimiter = world.log_label.copy(), world.log_delimiter.copy()
    likeliest = log_label[world.target].argmax(axis=-1)
    log_label[world.target] = log(np.eye(len(world.labels))[likeliest])
    log_delimiter[world.target] = 0
    return replace(world, log_label=log_label, log_delimiter=log_delimiter)


def _curves(quantities: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Means over prompts, from arrays [prompt, 0..T]. A long prompt keeps 200 values of T."""
    rows = []
    for name, values in quantities.items():
        last = values.shape[1] - 1
        kept = np.unique(np.geomspace(1, last, 200).round()) if last > 200 else range(1, last + 1)
        for t in map(int, kept):
            rows.append({"quantity": name, "examples": t, **asdict(intervals.mean(values[:, t]))})
    return pd.DataFrame(rows)
