import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.training.data import IGNORED, Sequences, shuffled_rows

TOKEN = st.tuples(st.integers(0, 9), st.booleans())


@given(st.lists(st.lists(TOKEN, min_size=2, max_size=9), min_size=1), st.integers(1, 40))
def test_batches_hold_each_predicted_token_once(rows, max_tokens):
    data = Sequences.from_lists(*([[t[i] for t in row] for row in rows] for i in range(2)))
    expected = [(a[0], b[0]) for row in rows for a, b in itertools.pairwise(row) if b[1]]
    found = []
    for batch in data.batches(np.arange(len(rows)), max_tokens):
        at = batch.targets != IGNORED
        found += zip(batch.inputs[at], batch.targets[at], strict=True)
    assert sorted(found) == sorted(expected)


@given(st.integers(1, 9), st.integers(1, 12), st.integers(0, 9))
def test_an_order_covers_each_epoch_and_resumes_anywhere(count, batch_size, start):
    whole = np.concatenate(list(itertools.islice(shuffled_rows(count, batch_size, 5), 20)))
    assert sorted(whole[count : 2 * count]) == list(range(count))
    resumed = next(shuffled_rows(count, batch_size, 5, start))
    assert resumed.tolist() == whole[start * batch_size :][:batch_size].tolist()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no sequences"),
        ([[1, 2], [3]], "Sequence 1 has fewer than two"),
        ([[1, 10]], "between 0 and 9"),
        ([[1] * 5], "needs 5 positions"),
    ],
)
def test_bad_sequences_are_named(rows, message):
    with pytest.raises(PelicanError, match=message):
        Sequences.from_lists(rows).check_fits(10, 4)
