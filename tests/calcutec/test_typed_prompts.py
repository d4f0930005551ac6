"""What a typed prompt's demonstrations settle, against the tasks that they were drawn from."""

import numpy as np
import pytest

import pelican_lib
from pelican_lib.calcutec import checking, prompts, tasks, typed_prompts
from pelican_lib.calcutec.logic import forward_chain


@pytest.fixture(scope="module")
def world():
    return pelican_lib.load("calcutec").language.world


def truth_of(world, text):
    return typed_prompts.truth_of(world, typed_prompts.read(world, text))


@pytest.mark.parametrize("chain", [False, True])
@pytest.mark.parametrize("shots", [1, 2, 4, 16])
def test_an_answer_is_the_true_label_or_is_left_open(world, shots, chain):
    rng, settled = np.random.default_rng(0), []
    for task in tasks.draw_tasks(world, "single", "branching-3", 20, seed=0):
        for prompt in prompts.draw_prompts(task, shots, 4, rng):
            answer = truth_of(world, prompt.text(chain=chain)).answer
            assert answer in (None, f"r{1 + (prompt.query.label ^ prompt.flipped)}")
            settled.append(answer is not None)
    assert np.mean(settled) > 0.5 if shots > 1 else not any(settled)


def test_one_input_under_two_labels_fits_no_task(world):
    assert not truth_of(world, "x6 x19 x7 -> r1 ; x6 x19 x7 -> r2 ; x4 x6 x31").meanings


def test_true_chains_pass_the_check_and_a_stray_atom_does_not(world):
    rng = np.random.default_rng(0)
    for task in tasks.draw_tasks(world, "single", "branching-3", 20, seed=0):
        (prompt,) = prompts.draw_prompts(task, 16, 1, rng)
        first, last = prompt.query.steps
        chain = f"x{first.consequent} , {str(last).partition('->')[0]} -> r1"
        read = typed_prompts.read(world, prompt.text(chain=True))
        assert [s.status for s in checking.check_chain(world, read, chain.split())] == ["rule"] * 2

        known = forward_chain(world.rules, prompt.query.premises)[0]
        stray = f"x{min(set(range(world.atoms)) - set(known))}"
        checked = checking.check_chain(world, read, [stray, ",", stray, "->", "r1"])
        reasons = [f"{stray} doesn't follow", f"{stray} has not been shown"]
        assert [step.reason for step in checked] == reasons
