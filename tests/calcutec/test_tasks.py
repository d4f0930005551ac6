import itertools
import math

import numpy as np
import pytest

from pelican_lib.calcutec import baselines
from pelican_lib.calcutec.bayes import BayesianReader
from pelican_lib.calcutec.corpus import generate
from pelican_lib.calcutec.logic import Step, forward_chain
from pelican_lib.calcutec.prompts import (
    COMMON,
    RARE,
    Example,
    Prompt,
    draw_independent,
    draw_prompts,
    shuffle_labels,
    spare_atoms,
)
from pelican_lib.calcutec.scoring import Openings, find_slip, mark_chain
from pelican_lib.calcutec.tasks import KINDS, SHAPES, draw_tasks, inputs_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def task(world):
    return draw_tasks(world, "single", "branching-3", 1, 0)[0]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tables_of_inputs_are_those_of_forward_chaining_one_by_one(world, shape):
    inputs, depth = inputs_of(world, shape), 3 if shape == "branching-4" else 2
    for number in range(0, len(inputs.premises), 3):
        premises = inputs.premises[number]
        depths = forward_chain(world.rules, premises)[0]
        sooner = {atom for atom in depths if depths[atom] < depth}
        for left_out in premises:
            sooner |= {*forward_chain(world.rules, {*premises} - {left_out})[0]}
        assert {*np.flatnonzero(inputs.entails[:, number])} == {*depths}
        assert {*np.flatnonzero(inputs.sooner[:, number])} == sooner


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_input_entails_its_own_class_only_and_in_its_shape(world, sat, kind, shape):
    entails, tasks = sat(world), draw_tasks(world, kind, shape, 5, 0)
    assert len({frozenset(task.classes) for task in tasks}) == 5
    for task, label in itertools.product(tasks, (0, 1)):
        own, other = task.classes[label], task.classes[1 - label]
        assert len(own) == {"single": 1, "triple": 3}.get(kind, 2)
        if len(own) == 2:
            assert world.held_out[own] == (kind == "double-unseen")
        for number in task.pools[label]:
            premises, proof = task.inputs.premises[number], task.proof(number, label)
            assert len(premises) == int(shape[-1]) and not set(premises) & {*own, *other}
            assert entails(premises, *own) and not entails(premises, *other)
            for fewer in itertools.combinations(premises, len(premises) - 1):
                assert not entails(fewer, *own)
            assert all(entails(*step) for step in proof.steps) and proof.goal in own
            from_premises = sum(set(step.antecedents) <= set(premises) for step in proof.steps)
            assert from_premises == (2 if shape == "balanced-4" else 1)


def test_prompts_are_balanced_and_never_show_the_query(task, rng):
    prompts = draw_prompts(task, 16, 40, rng)
    for prompt in prompts:
        assert sum(example.label for example in prompt.demonstrations) == 8
        assert set(prompt.query.premises) not in [set(e.premises) for e in prompt.demonstrations]
    assert len({(prompt.query.label, prompt.flipped) for prompt in prompts[:4]}) == 4
    assert len({tuple(e.label for e in prompt.demonstrations) for prompt in prompts}) > 30


def by_hand(task, flipped=False, query=(1, 9, 8)):
    first = Example(0, 0, (Step((1, 2, 3), 4), Step((4, 3), 5)))
    second = Example(1, 1, (Step((6, 7, 8), 10), Step((8, 10), 11)))
    return Prompt(task, (first, second), Example(2, 0, (Step(query, 12),)), flipped)


def test_the_two_formats_of_a_prompt(task):
    assert by_hand(task).text() == "x1 x2 x3 -> r1 ; x6 x7 x8 -> r2 ; x1 x9 x8 ->"
    assert by_hand(task, flipped=True).text(RARE, chain=True) == (
        "x1 x2 x3 -> x4 , x4 x3 -> r4 ; x6 x7 x8 -> x10 , x8 x10 -> r3 ; x1 x9 x8 ->"
    )


@pytest.mark.parametrize(("query", "credit"), [((1, 2, 8), 1), ((1, 9, 8), 0.5), ((0, 9, 8), 0)])
def test_overlap(task, query, credit):
    assert baselines.overlap(by_hand(task, query=query)) == credit


def test_last_step_overlap_applies_the_rules_once(world, task):
    rule = next(r for r in world.rules_for(4) if not {3, 8, 10} & set(r.antecedents))
    assert baselines.last_step_overlap(by_hand(task, query=rule.antecedents)) == 1
    assert baselines.last_step_overlap(by_hand(task, query=(10,))) == 0


def test_shuffled_labels_leave_overlap_at_chance(task, rng):
    prompts = [shuffle_labels(prompt, rng) for prompt in draw_prompts(task, 4, 600, rng)]
    assert np.mean([baselines.overlap(p) for p in prompts]) == pytest.approx(0.5, abs=0.06)


def test_spare_atoms_are_strangers_to_the_prompt(task, rng):
    for prompt in draw_prompts(task, 4, 20, rng):
        spare = spare_atoms(prompt, rng)
        assert len(set(spare)) == 2 and not set(spare) & set(prompt.tokens(chain=True))


def test_marking_a_chain(world, task, rng):
    prompt = draw_prompts(task, 2, 4, rng)[0]
    (_, middle), ((a, b), _) = prompt.query.steps
    false = task.classes[1][0]

    def mark(text):
        return tuple(mark_chain(prompt, COMMON, world.vocabulary.encode(text)))

    assert mark(f"x{middle} , x{a} x{b} -> r1 ; x1") == (True, True, 2, 2)
    assert mark(f"x{middle} , x{a} x{b} -> r2") == (True, False, 2, 1)
    assert mark(f"x{false} , x{a} -> r1") == (True, True, 2, 1)
    assert mark(f"x{middle} ; x{a} -> r1") == (False, False, 1, 1)
    assert mark(f"x{middle} , x{a} x{b}") == (False, False, 2, 1)

    def slip(text):
        return tuple(find_slip(prompt, COMMON, world.vocabulary.encode(text)))

    assert slip(f"x{middle} , x{a} x{b} -> r1 ; x{false}") == (0, False)
    assert slip(f"x{middle} , x{a} x{b} -> r2") == (2, False)
    assert slip(f"x{false} , x{a} -> r2") == (1, False)
    assert slip(f"x{middle} , x{a} x{b} -> x{task.classes[0][0]} ;") == (0, True)


def test_openings_agree_with_the_text(small, world):
    corpus = generate(small.replace(pronouns="none", documents=20))
    paragraphs = world.vocabulary.decode(corpus.tokens).replace(".", ";").split(";")[:-1]
    starts = {frozenset(int(w[1:]) for w in p.split("->")[0].split()) for p in paragraphs}
    openings, seen = Openings(world, corpus.entries), set()
    for atoms in itertools.combinations(range(world.atoms), 3):
        within = any(start.issuperset(atoms) for start in starts)
        expected = "same" if frozenset(atoms) in starts else "within" if within else "new"
        assert openings.familiarity(atoms) == expected
        seen.add(expected)
    assert len(seen) == 3


def likelihood(task, examples, query=None):
    """The chance of drawing these inputs, step by step as the prompts are drawn."""
    pools, chance = [set(pool.tolist()) for pool in task.pools], 1.0
    for example in [query, *examples] if query else examples:
        chance *= (example.number in pools[example.label]) / len(pools[example.label])
        if example is query:
            pools[query.label].discard(query.number)
    return chance


@pytest.mark.parametrize("kind", ["single", "double-unseen"])
def test_the_bayesian_reader_equals_a_sum_over_every_task(world, kind, rng):
    tasks = draw_tasks(world, kind, "branching-3", 10**6, 0)
    tasks += [type(t)(kind, t.inputs, t.classes[::-1], t.pools[::-1]) for t in tasks]
    reader = BayesianReader(world, kind, "branching-3")
    assert reader.task_count() == len(tasks)

    def flip(example):
        return example._replace(label=1 - example.label)

    def total(examples, query=None):
        return sum(likelihood(task, examples, query) for task in tasks)

    for prompt in [draw_prompts(task, 2, 4, rng)[0] for task in tasks[:10]]:
        right, wrong = (total(prompt.demonstrations, q) for q in (prompt.query, flip(prompt.query)))
        assert reader.posterior(prompt) == pytest.approx(right / (right + wrong))

    examples = draw_independent(tasks[0], 4, rng)
    for t, (label, given) in enumerate(reader.predictive(examples)):
        right, wrong = (total([*examples[:t], e]) for e in (examples[t], flip(examples[t])))
        assert math.exp(label) == pytest.approx(right / (right + wrong))
        assert math.exp(given) == pytest.approx((right + wrong) / 2 / total(examples[:t]))
