"""What was written against a release, or stored with it, still works."""

from pathlib import Path

import pandas as pd

import pelican_lib
from pelican_lib.experiments.calcutec import stages
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.records.writing import check_vacant

STORED = Path(__file__).parent / "stored"


def test_a_stored_record_and_its_checkpoint_give_their_outcomes_again():
    model = pelican_lib.load(STORED / "calcutec")
    settings = Settings(**model.record.settings)
    again = stages.evaluate(settings, model.network, stages.draw_exam(settings))
    stored = model.record["outcomes"].drop(columns="opening")
    again = again.drop(columns=["first_invalid", "named_class"])  # the release had neither
    pd.testing.assert_frame_equal(again, stored, check_dtype=False)
    check_vacant(STORED / "calcutec", settings)
    assert pelican_lib.compare(STORED / "calcutec").table["n"].sum() == len(stored)


def test_a_stored_corpus_opens_and_is_what_we_write_today():
    settings = Settings(profile="smoke", documents=3)
    stored = stages.make_corpus(settings.replace(corpus_file=str(STORED / "corpus.jsonl")))
    assert stored.tokens.tolist() == stages.make_corpus(settings).tokens.tolist()
