"""The stages of a Calcutec run: make the corpus, train, evaluate, record."""

import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.calcutec.corpus import AnnotatedCorpus, Corpus, distinct_proofs
from pelican_lib.calcutec.scoring import Openings
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.data import fingerprint, make_corpus, training_count
from pelican_lib.experiments.calcutec.exam import Sheet, draw_exam
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec.stages.fitting import Trained, probe, sample, train
from pelican_lib.experiments.calcutec.stages.reading import (
    answer,
    complete,
    pronoun_odds,
    surprise_at_consequents,
)
from pelican_lib.progress import progress
from pelican_lib.records import Record, default_folder, save_record
from pelican_lib.storage import atomic
from pelican_lib.training import models

__all__ = [
    "Trained",
    "answer",
    "complete",
    "draw_exam",
    "evaluate",
    "load_model",
    "make_corpus",
    "probe",
    "pronoun_odds",
    "record",
    "run",
    "sample",
    "surprise_at_consequents",
    "train",
]


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    exam = draw_exam(settings)
    corpus = make_corpus(settings)
    trained = train(settings, corpus)
    return record(settings, corpus, trained, evaluate(settings, trained.model, exam), out)


def evaluate(settings: Settings, model: PreTrainedModel, exam: list[Sheet]) -> pd.DataFrame:
    """A row for each prompt, with the credit of every baseline and every reading."""
    size, seed = len(make_world(settings).vocabulary), settings.seed_of("model")
    untrained = models.untrained(settings, size, settings.context, seed).to(model.device)
    started, tables = time.process_time(), []
    for sheet in progress(exam, "Testing"):
        table = sheet.baselines.copy()
        for reading in settings.readings:
            reader = untrained if reading == "untrained" else model
            marks = answer(reader, sheet, reading, settings.chain_tokens)
            table[reading] = marks.pop("correct")
            if reading == "r1r2":
                table = table.join(marks)
        tables.append(table)
    outcomes = pd.concat(tables, ignore_index=True)
    outcomes.attrs["cpu_seconds"] = time.process_time() - started
    return outcomes


def record(
    settings: Settings,
    corpus: Corpus,
    trained: Trained,
    outcomes: pd.DataFrame,
    out: Path | None = None,
) -> Record:
    """Record a run, and note which of its queries were the openings of training paragraphs."""
    world, exam, last = make_world(settings), draw_exam(settings), trained.history.iloc[-1]
    facts = {
        "seconds": last["seconds"],
        "cpu_seconds": last["cpu_seconds"],
        "evaluation_cpu_seconds": outcomes.attrs.get("cpu_seconds"),
        "parameters": trained.model.num_parameters(),
        "trained_on": trained.run.provenance,
        "corpus_tokens": len(corpus.tokens),
        "trained_tokens": int(last["tokens"]),
        "documents_cut_short": int((np.diff(corpus.offsets) > settings.context).sum()),
    }
    if isinstance(corpus, AnnotatedCorpus):
        entries = corpus.entries[: training_count(settings, corpus)]
        openings = Openings(world, entries)
        queries = [prompt.query.premises for sheet in exam for prompt in sheet.prompts]
        outcomes = outcomes.assign(opening=[openings.familiarity(query) for query in queries])
        facts["distinct_proofs"] = distinct_proofs(world, entries)

    folder = out or default_folder(settings)
    if settings.save_model:
        with atomic(folder / "model") as scratch:
            shutil.copytree(trained.run.folder / "model", scratch)
            shutil.rmtree(folder / "model", ignore_errors=True)
    tables = {"outcomes": outcomes, "history": trained.history}
    return save_record(
        settings, tables, fingerprint=fingerprint(corpus, exam), facts=facts, out=folder
    )


def load_model(source: Record) -> PreTrainedModel:
    """The model of a run that was recorded with ``save_model``."""
    if not source.settings.get("save_model"):
        raise PelicanError(f"{source.folder} has no model. Run it with `--set save_model=true`.")
    return models.load(source.folder / "model")
