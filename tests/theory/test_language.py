import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pysat.solvers import Minisat22

from pelican_lib.errors import PelicanError
from pelican_lib.theory import restaurant
from pelican_lib.theory.language import document_world
from pelican_lib.theory.logic import atoms, relation

literals = st.sampled_from([-4, -3, -2, -1, 1, 2, 3, 4])


@given(st.lists(st.tuples(literals, literals, literals), max_size=8), literals, literals)
def test_relations_match_a_sat_solver(rules, first, second):
    symbols = atoms("a b c d")
    of = {sign * i: s if sign > 0 else ~s for i, s in enumerate(symbols, 1) for sign in (1, -1)}
    knowledge = of[1] | of[-1]
    for left, right, consequent in rules:
        knowledge &= (of[left] & of[right]) >> of[consequent]
    with Minisat22([[-left, -right, consequent] for left, right, consequent in rules]) as solver:
        can_agree, can_differ = solver.solve([first, second]), solver.solve([first, -second])
    expected = "contradiction" if not can_agree else "neutral" if can_differ else "entailment"
    assert relation(knowledge, of[first], of[second]) == expected


def test_stories_name_their_true_atoms():
    a, b, c = atoms("a b c")
    assert (a.same_as(~b) & c).stories() == [("a", "c"), ("b", "c")]


def test_slips_in_a_formula_are_caught():
    (a, b), (c,) = atoms("a b"), atoms("c")
    with pytest.raises(PelicanError, match="not with and"):
        _ = a and b
    with pytest.raises(PelicanError, match="one call"):
        _ = a & c
    with pytest.raises(PelicanError, match="at most 20"):
        atoms(" ".join(f"a{i}" for i in range(40)))
    with pytest.raises(PelicanError, match=r"Did you mean 'It was evening\.'"):
        restaurant.language().meaning("It was evening")


sentences = st.lists(st.sampled_from(list(restaurant.language().meanings)), min_size=1, max_size=3)


@given(sentences, sentences)
def test_a_word_can_replace_any_of_its_sentences(paragraph, meaning):
    local = restaurant.language().associate({"foo": meaning})
    assert local.consistent([*paragraph, "foo"]) == bool(local.continuations(paragraph, meaning))


def test_only_the_perfect_model_does_every_task():
    scores = {model: each.mean() for model, each in restaurant.instruction_accuracy().items()}
    # Two of the controls get the two constant tasks right, and toss a coin on the rest.
    assert list(scores.values()) == pytest.approx([1, 129 / 256, 129 / 256, 1 / 2])


def test_documents_hold_only_consistent_paragraphs():
    association = {"foo": ["I liked the meal."], "bar": ["It was evening."]}
    world = document_world(restaurant.language(), list(restaurant.REVIEWS), {"z": association})
    for x, (soup, light, _) in enumerate(restaurant.REVIEWS.values()):
        fits = np.array([soup == 0, light == 0])
        assert np.exp(world.log_input[0, x]) == pytest.approx(fits.any() / 6)
        assert np.exp(world.log_label[0, x]) == pytest.approx(fits / max(fits.sum(), 1))


def test_the_verbalizers_differ_only_in_their_prior():
    choices = restaurant.verbalizer_worlds(0.8, 0.01)
    priors = [math.exp(world.log_prior[world.target]) for world in choices.values()]
    assert priors == pytest.approx([0.8, 1 / 30, 0.01])
    flipped = choices["flipped"]
    assert np.exp(flipped.log_prior).sum() == pytest.approx(1)
    assert len({table.tobytes() for table in flipped.log_label}) == 30
    assert flipped.encode([("Fresh soup, sunshine, a queue.", "bad")]).shape == (1, 2)
