"""What was written against the first release, or stored with it, still works."""

import functools
import importlib
import inspect
import re
from pathlib import Path

import pandas as pd
import pytest

import pelican_lib
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import stages
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.records import check_vacant

STORED = Path(__file__).parent / "stored"


def test_every_function_and_class_is_where_it_was_and_takes_what_it_took():
    lost = []
    for line in (STORED / "names.txt").read_text().splitlines():
        module, *entries = line.split()
        for name, *arguments in (re.findall(r"[\w.]+", entry) for entry in entries):
            try:
                found = functools.reduce(getattr, name.split("."), importlib.import_module(module))
            except (AttributeError, ImportError):
                lost.append(f"{module}.{name}")
                continue
            now = list(inspect.signature(found).parameters) if arguments else []
            if [each for each in now if each in arguments] != arguments:
                lost.append(f"{module}.{name}{arguments}")
    assert not lost


def test_every_claims_id_still_resolves():
    rows = ledger.claims()
    for name in (STORED / "claims.txt").read_text().split():
        assert name in (ledger.find(name, rows).id, *ledger.find(name, rows).formerly)
    with pytest.raises(Exception, match="Did you mean 'theory-theorem'"):
        ledger.find("theory-theorum", rows)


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
