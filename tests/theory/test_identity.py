import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.theory import worlds
from pelican_lib.theory.identity import split
from pelican_lib.theory.reader import log_joint, read
from pelican_lib.theory.world import log_sum
from pelican_lib.theory.world_file import parse_world


def distributions(names):
    weights = st.lists(st.integers(0, 4), min_size=len(names), max_size=len(names)).filter(any)
    return weights.map(lambda w: {n: Fraction(k, sum(w)) for n, k in zip(names, w, strict=True)})


@st.composite
def documents(draw):
    """A world in exact fractions, with zeros, and any prompt that its target allows."""
    names, inputs, labels = "pqrs"[: draw(st.integers(1, 4))], "abc", "uvw"
    prior = draw(distributions(names))
    target = draw(st.sampled_from([name for name in names if prior[name]]))
    latents = {
        name: {
            "prior": prior[name],
            "inputs": draw(distributions(inputs)),
            "labels": {x: draw(distributions(labels)) for x in inputs},
            "delimiter": Fraction(draw(st.integers(name == target, 3)), 3),
        }
        for name in names
    }
    own = latents[target]
    allowed = [(x, r) for x in inputs for r in labels if own["inputs"][x] * own["labels"][x][r]]
    examples = draw(st.lists(st.sampled_from(allowed), max_size=8))
    return {"target": target, "latents": latents, "examples": examples}


def exact_terms(document):
    """The six definitions, in rational arithmetic."""
    latents, target = document["latents"], document["target"]
    own, weights = latents[target], {name: z["prior"] for name, z in latents.items()}
    likelihood = label = ratio = delimiter = Fraction(1)
    for x, r in document["examples"]:
        with_x = {z: w * latents[z]["inputs"][x] for z, w in weights.items()}
        with_r = {z: w * latents[z]["labels"][x][r] for z, w in with_x.items()}
        with_d = {z: w * latents[z]["delimiter"] for z, w in with_r.items()}
        before, p_x, p_r, p_d = (sum(w.values()) for w in (weights, with_x, with_r, with_d))
        likelihood *= p_r / p_x
        label *= own["labels"][x][r] * own["delimiter"]
        ratio *= own["inputs"][x] / (p_x / before)
        delimiter *= p_d / p_r
        weights = with_d
    return {
        "log_likelihood": math.log(likelihood),
        "prior_term": math.log(own["prior"]),
        "label_term": math.log(label),
        "input_term": math.log(ratio),
        "posterior_gap": -math.log(weights[target] / sum(weights.values())),
        "delimiter_gap": -math.log(delimiter),
    }


@given(documents())
def test_each_term_matches_exact_fractions(document):
    world, examples = parse_world(document)
    assert split(world, world.encode(examples)).totals() == pytest.approx(
        exact_terms(document), abs=1e-11
    )


@given(st.integers(0, 2**32), st.sampled_from([1, 127, 128, 129, 1000, 10_000]))
def test_the_identity_holds_after_every_example_of_long_prompts(seed, length):
    rng = np.random.default_rng(seed)
    world = worlds.random_world(rng)
    allowed = np.isfinite(world.log_input[0, :, None] + world.log_label[0])
    terms = split(world, rng.choice(np.argwhere(allowed), length))  # not as the target would
    assert np.abs(terms.residual).max() < 1e-7
    assert terms.posterior_gap.min() >= 0
    assert np.diff(terms.delimiter_gap).min() >= 0


@pytest.mark.parametrize("seed", range(4))
def test_many_prompts_at_once_match_the_plain_reader(seed, monkeypatch):
    monkeypatch.setattr("pelican_lib.theory.identity._BLOCK", 64 * 4**seed)
    rng = np.random.default_rng(seed)
    world = worlds.task_world(
        rng, latents=5, inputs=3, target_prior=1e-300, label_noise=0.3, delimiter=0.7
    )
    prompts = world.sample(rng, 3, 140)
    terms = split(world, prompts)
    for number, examples in enumerate(map(world.decode, prompts)):
        *readers, last = read(world, examples)
        steps = [reader.log_label(*e) for reader, e in zip(readers, examples, strict=True)]
        joint = log_joint(world, examples)
        assert terms.log_likelihood[number, 1:] == pytest.approx(np.cumsum(steps))
        assert -terms.posterior_gap[number, -1] == pytest.approx(last.log_belief[0])
        assert last.log_belief == pytest.approx(joint - log_sum(joint))


def test_a_thousand_latents_and_ten_thousand_examples_overcome_a_tiny_prior():
    rng = np.random.default_rng(0)
    world = worlds.task_world(
        rng, latents=1000, inputs=20, target_prior=1e-300, label_noise=0, delimiter=1
    )
    totals = split(world, world.sample(rng, 1, 10_000)[0]).totals()
    assert totals["posterior_gap"] == pytest.approx(0, abs=1e-9)
    assert totals["log_likelihood"] - totals["input_term"] == pytest.approx(-300 * math.log(10))


def test_work_past_the_limit_is_refused():
    world = worlds.task_world(
        np.random.default_rng(0),
        latents=100_000,
        inputs=1,
        target_prior=0.5,
        label_noise=0.5,
        delimiter=1,
    )
    with pytest.raises(PelicanError, match="100,000 latents × 6,000 examples is over the limit"):
        split(world, np.zeros((6000, 2), int))
