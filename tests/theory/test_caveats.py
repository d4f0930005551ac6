import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pelican_lib.theory import caveats, worlds
from pelican_lib.theory.reader import log_joint
from pelican_lib.theory.world import log_sum


def sides(rows):
    return np.array([(row.left, row.right) for row in rows])


def test_renormalising_does_not_remove_the_second_term():
    rows = caveats.second_term(worlds.reasoning_first(), [("x", "right")] * 20, ["right", "wrong"])
    odds = 0.04 ** np.arange(20)
    loss = -np.log((0.01 * odds + 0.25) / (0.01 * odds + 0.5)).mean()
    assert sides(rows)[1] == pytest.approx([loss, math.log(2) / 20])
    assert sides(rows)[3] == pytest.approx([math.log(2), math.log(50)])
    assert [row.holds for row in rows] == [False, False, True, True]


def test_conditioning_on_the_format_is_dividing_by_its_probability():
    rng = np.random.default_rng(0)
    world = worlds.task_world(
        rng, latents=4, inputs=3, target_prior=0.2, label_noise=0.2, delimiter=0.6
    )
    prompts = list(itertools.product([(x, "r0") for x in world.inputs], repeat=2))
    joint = np.array([log_joint(world, prompt) for prompt in prompts])
    given_format = [log_joint(world.given_format(["r0"], 2), prompt) for prompt in prompts]
    assert np.array(given_format) == pytest.approx(joint - log_sum(joint.ravel()))


def test_shifted_inputs_break_equation_2():
    rows = caveats.third_term(worlds.telling_inputs(), {"b": 1}, 20)
    assert sides(rows)[1] == pytest.approx([13.736815229 / 20, math.log(2) / 20])
    assert sides(rows)[2] == pytest.approx([-math.log(10), -43.125215984 / 20])
    assert [row.holds for row in rows] == [False, False, True, True]


def test_matched_inputs_break_nothing():
    rows = caveats.third_term(worlds.telling_inputs(), {"a": 0.9, "b": 0.1}, 3)
    assert all(row.holds for row in rows)


def test_accuracy_is_a_step():
    # The right label leads once the target's odds, 2.5 ** t / 999, pass 1/5: at t = 6.
    assert (
        list(caveats.accuracy_curves(worlds.stubborn_rival(), 9)["accuracy"]) == [0] * 6 + [1] * 3
    )
    rows = caveats.accuracy_trend(worlds.stubborn_rival(), 20)
    assert sides(rows)[2] == pytest.approx([6, math.log2(1000)])
    assert [row.holds for row in rows] == [False, True, True]


def test_generation_holds_for_the_event_and_fails_for_one_history():
    rows = caveats.generation(worlds.two_right_outputs(), [("x", "v")] * 20)
    assert sides(rows)[1:].ravel() == pytest.approx(
        [0.671883, 0.034657, 0.671883, 4.639828], abs=1e-6
    )
    assert [row.holds for row in rows] == [True, False, True]


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_the_repaired_statements_hold_in_random_worlds(seed):
    rng = np.random.default_rng(seed)
    world = worlds.random_world(rng)
    possible = np.array(world.inputs)[np.isfinite(world.log_input[0])]
    shifted = dict(zip(possible, rng.dirichlet(np.ones(len(possible))), strict=True))
    certain = worlds.task_world(
        rng, latents=6, inputs=2, target_prior=rng.uniform(0.01, 0.9), label_noise=0, delimiter=1
    )
    examples = certain.decode(certain.sample(rng, 1, 5)[0])
    rows = [
        *caveats.second_term(certain, examples, certain.labels),
        *caveats.third_term(world, shifted, 2),
        *caveats.accuracy_trend(certain, 3),
        *caveats.generation(world, world.decode(world.sample(rng, 1, 6)[0])),
    ]
    assert [row for row in rows if row.proved and not row.holds] == []
