import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.theory import expectation, worlds
from pelican_lib.theory.identity import split


def test_known_expectations():
    world = worlds.telling_inputs()
    means = expectation.expected_terms(world, 3)
    assert means["log_likelihood"] == pytest.approx(-0.163538, abs=1e-6)
    assert means["input_term"] == pytest.approx(0.501257, abs=1e-6)
    assert expectation.expected_divergence(world, 3) == pytest.approx(0.501257, abs=1e-6)


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_the_expected_input_term_is_a_sum_of_divergences(seed):
    world = worlds.random_world(np.random.default_rng(seed))
    term = expectation.expected_terms(world, 2)["input_term"]
    assert term == pytest.approx(expectation.expected_divergence(world, 2), abs=1e-9)
    assert term > -1e-9


def test_sampled_prompts_agree_with_listed_ones():
    rng = np.random.default_rng(0)
    world = worlds.task_world(
        rng, latents=4, inputs=3, target_prior=0.1, label_noise=0.2, delimiter=0.9
    )
    sampled = split(world, world.sample(rng, 20_000, 3))._asdict()
    for name, exact in expectation.expected_terms(world, 3).items():
        values = sampled[name][:, -1]
        assert abs(values.mean() - exact) < 4 * values.std() / math.sqrt(len(values)) + 1e-9


def test_too_many_prompts_to_list():
    with pytest.raises(PelicanError, match="too many to list"):
        expectation.every_prompt(worlds.telling_inputs(), 10**9)
