import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.theory import caveats, worlds
from pelican_lib.theory.reasoning import Rule, Writer


def test_one_step_by_hand():
    # The power cut comes first, or else after the wet coats.
    writer = worlds.storm_writer(p_drop=0.25)
    assert writer.direct_probability("power cut") == pytest.approx(0.25 / 2 + 0.25**2 / 2)
    assert (writer.shortest_proof("refund"), writer.p_min()) == (5, 1 / 3)


def test_the_exact_probability_matches_written_paragraphs():
    writer, rng = worlds.storm_writer(p_drop=0.7), np.random.default_rng(0)
    bare = np.mean([not writer.written_steps("cold soup", rng) for _ in range(3000)])
    assert bare == pytest.approx(writer.direct_probability("cold soup"), abs=0.025)


def test_the_repaired_bound_is_tight_for_a_bare_chain():
    writer = Writer((Rule(("a",), "b"), Rule(("b",), "c")), frozenset("a"), 0.3)
    printed, repaired = caveats.description_length(writer, "c")
    assert printed.left > 0 > printed.right
    assert (repaired.left, repaired.right) == pytest.approx((math.log(0.09), math.log(0.09)))


letters = st.sampled_from("abcdef")


@given(
    st.lists(st.builds(Rule, st.tuples(letters, letters), letters), max_size=10),
    st.floats(0.01, 1),
)
def test_the_repaired_bound_holds_for_any_rules(extra, p_drop):
    chain = (Rule(("a",), "c"), Rule(("b", "c"), "d"), Rule(("d",), "f"))
    writer = Writer((*chain, *extra), frozenset("ab"), p_drop)
    assert caveats.description_length(writer, "f")[1].holds


def test_a_goal_out_of_reach():
    with pytest.raises(PelicanError, match="don't entail 'sunshine'"):
        worlds.storm_writer().written_steps("sunshine", np.random.default_rng(0))
