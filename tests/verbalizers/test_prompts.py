from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.verbalizers import schemes
from pelican_lib.verbalizers.datasets import Dataset
from pelican_lib.verbalizers.decisions import decide
from pelican_lib.verbalizers.prompts import Prompt, drops_needed, without_long_rows

PRONOUNS = Prompt(schemes.PRONOUN_TEMPLATE, ("he", "she"), (("dull", 0), ("fun", 1)))


def dataset(classes=2, rows=200, name="toy"):
    table = pd.DataFrame(
        {"text": [f"row {i}" for i in range(rows)], "label": np.arange(rows) * classes // rows}
    )
    labels = tuple(f"class {i}" for i in range(classes))
    return Dataset(name, labels, labels, table, table)


def test_the_pronoun_prompt_is_the_papers():
    context = '"dull", he thought. "fun", she thought. "fine",'
    assert PRONOUNS.pairs("fine") == [(context, " he"), (context, " she")]


def test_a_direct_prompt_can_score_its_ending_and_use_new_lines():
    prompt = Prompt(
        schemes.SENTIMENT_TEMPLATES[0], ("terrible", "great"), (("fun", 1),), "\n", True
    )
    assert prompt.pairs("dull")[0] == ("fun A great one .\ndull A", " terrible one .")


def test_a_verbalizer_that_starts_another_is_scored_with_its_ending():
    assert replace(PRONOUNS, words=("1", "10")).continuations() == [" 1 thought.", " 10 thought."]


def test_braces_quotes_and_percent_signs_stay_text():
    text = '{input} {verbalizer} {0} %s 100% " }{'
    prompt = Prompt(schemes.PRONOUN_TEMPLATE, ("{a}", "%s"), ((text, 0),))
    assert prompt.context(text) == f'"{text}", {{a}} thought. "{text}",'


@given(st.lists(st.integers(1, 30), max_size=6), st.integers(1, 40), st.integers(50, 200))
def test_the_fewest_whole_demonstrations_are_dropped(lengths, length, window):
    prompt = replace(PRONOUNS, demonstrations=tuple(("x" * n, n % 2) for n in lengths))
    query = "q" * length
    fitting = [
        drop
        for drop in range(len(lengths) + 1)
        if len(replace(prompt, demonstrations=prompt.demonstrations[drop:]).context(query) + " she")
        <= window
    ]
    assert drops_needed(prompt, [query], len, window) == [min(fitting)]


def test_a_query_is_never_cut():
    with pytest.raises(PelicanError, match="can't fit a window of 20"):
        drops_needed(PRONOUNS, ["q" * 30], len, 20)


def test_sentences_longer_than_the_window_are_left_out_with_a_note():
    data = dataset(rows=4)
    data = replace(data, test=data.test.assign(text=["a", "b" * 200, "c", "d"]))
    kept = without_long_rows(data, len, 100)
    assert kept.test["text"].tolist() == ["a", "c", "d"]
    assert len(kept.train) == 4
    assert kept.notes == (
        "Left out 1 test row (line 1): too long for the model's window of 100 tokens.",
    )
    with pytest.raises(PelicanError, match="Every test sentence is too long"):
        without_long_rows(replace(data, test=data.test.iloc[[1]]), len, 100)


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_each_arbitrary_word_stands_for_each_class_once(classes):
    assignments = schemes.PRONOUN.assignments(dataset(classes))
    uses = Counter(pair for words in assignments for pair in enumerate(words))
    assert len(uses) == classes**2
    assert set(uses.values()) == {1}


def test_draws_are_random_nested_and_repeatable():
    data = dataset()  # sorted by label, like the public files
    assert 0.3 < data.queries(60)["label"].mean() < 0.7
    assert data.queries(60).index[:10].tolist() == data.queries(10).index.tolist()
    assert data.queries(60, seed=1).index.tolist() != data.queries(60).index.tolist()
    assert data.demonstrations(16, 13).iloc[:4].equals(data.demonstrations(4, 13))
    assert not data.demonstrations(16, 13).equals(data.demonstrations(16, 21))
    assert not data.demonstrations(16, 13).equals(dataset(name="other").demonstrations(16, 13))
    assert len({data.demonstrations(16, draw)["label"].sum() for draw in range(10)}) > 1


def test_calibration_removes_a_taste_for_one_word():
    scores = np.log([[0.6, 0.3, 0.1], [0.9, 0.05, 0.05]])
    found = decide(np.array([1, 0]), scores, content_free=np.log([0.8, 0.1, 0.1]))
    assert found["predicted"].tolist() == [0, 0]
    assert found["calibrated"].tolist() == [1, 0]
    assert found["margin"].tolist() == pytest.approx(np.log([0.5, 18]), abs=1e-3)
