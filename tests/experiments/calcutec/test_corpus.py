import pandas as pd
import pytest

from pelican_lib.calcutec import statistics
from pelican_lib.calcutec.corpus import generate
from pelican_lib.experiments.calcutec import data
from pelican_lib.experiments.calcutec.probes import corpus
from pelican_lib.records import open_record


def test_a_mean_length_weighs_each_value_by_its_count():
    lengths = pd.DataFrame(
        [("tokens", "before", 10, 1), ("tokens", "before", 20, 3), ("tokens", "after", 8, 2)],
        columns=["measure", "skipping", "value", "count"],
    )
    assert corpus.mean_lengths(lengths).loc["tokens"].to_dict() == {"before": 17.5, "after": 8}


def test_the_code_still_makes_the_survey_and_its_mean_length():
    record = open_record("calcutec-corpus")
    settings = corpus.Settings(**record.settings)
    documents = generate(settings)
    assert data.fingerprint(documents, corpus.draw_exam(settings)) == record.fingerprint

    mean = corpus.mean_lengths(record["lengths"]).loc[statistics.MEASURES[0], "after"]
    assert mean == pytest.approx(437.57, abs=0.005)
    assert mean == pytest.approx(len(documents.tokens) / len(documents))
