import itertools

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from pelican_lib.training.data import IGNORED, Sequences
from pelican_lib.training.feed import Feed

TOKEN = st.tuples(st.integers(0, 9), st.booleans())


@given(st.lists(st.lists(TOKEN, min_size=2, max_size=9), min_size=1), st.integers(1, 40))
def test_passes_have_one_shape_and_each_predicted_token_once(rows, max_tokens):
    data = Sequences.from_lists(*([[t[i] for t in row] for row in rows] for i in range(2)))
    feed = Feed(data, len(rows), max_tokens, torch.device("cpu"))
    found, shapes = [], set()
    for each in feed.lay_out(np.arange(len(rows))[None])[0]:
        inputs, targets = feed.batch(each)
        at = targets != IGNORED
        found += zip(inputs[at].tolist(), targets[at].tolist(), strict=True)
        shapes.add(inputs.shape)
    expected = [(a[0], b[0]) for row in rows for a, b in itertools.pairwise(row) if b[1]]
    assert sorted(found) == sorted(expected)
    assert len(shapes) == 1
