"""The stages of a Calcutec run: make the corpus, train, evaluate, record."""

import time
import uuid
from math import nan
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.calcutec.corpus import AnnotatedCorpus, Corpus, distinct_proofs
from pelican_lib.calcutec.scoring import Openings
from pelican_lib.calcutec.vocabulary import WORD
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import packaging
from pelican_lib.experiments.calcutec.data import (
    fingerprint,
    make_corpus,
    training_count,
    unplanned,
)
from pelican_lib.experiments.calcutec.exam import PromptSet, draw_exam, exam_digest
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec.stages.fitting import Trained, sample, train
from pelican_lib.experiments.calcutec.stages.reading import answer, surprise_at_consequents
from pelican_lib.inference.engine import Model
from pelican_lib.inference.tokens import log_probabilities
from pelican_lib.progress import progress
from pelican_lib.records import Record
from pelican_lib.records.writing import ModelWriter, save_record
from pelican_lib.training import models

__all__ = [
    "answer",
    "context",
    "draw_exam",
    "evaluate",
    "examine",
    "load_model",
    "make_corpus",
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
    outcomes = evaluate(settings, trained.model, exam)
    return record(settings, corpus, trained, outcomes, out, exam=exam)


def evaluate(settings: Settings, model: Model, exam: list[PromptSet]) -> pd.DataFrame:
    """Test a model on every prompt of an exam, beside the baselines and controls.

    Args:
        settings: The run's settings.
        model: A transformers model, or any function from tokens to logits.
        exam: What ``draw_exam`` gave.

    Returns:
        A row for each prompt. The baselines ``overlap`` and ``bayes``, and each of the settings'
        ``readings``, have a column of credit: 1 if right, 0 if wrong and 0.5 for a tie. ``r1r2``
        is the model's own, with the common verbalizers.

    Example:
        >>> import pelican_lib
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> settings = Settings(profile="smoke")
        >>> model = pelican_lib.load("calcutec").network
        >>> outcomes = stages.evaluate(settings, model, stages.draw_exam(settings))
        >>> outcomes.groupby("format")["r1r2"].count().to_dict()
        {'chain': 8, 'plain': 24}
    """
    size, seed = len(make_world(settings).vocabulary), settings.seed_of("model")
    untrained = models.untrained(settings, size, settings.context, seed).to(
        getattr(model, "device", "cpu")
    )
    started, tables = time.process_time(), []
    for prompt_set in progress(exam, "Testing"):
        table, controlled = prompt_set.floor.copy(), prompt_set.first(settings.control_tasks)
        table["bayes"] = (
            controlled.baselines["bayes"] if prompt_set.kind in settings.bayes_kinds else nan
        )
        for reading in settings.readings:
            reader = untrained if reading == "untrained" else model
            part = prompt_set if reading in ("r1r2", "r3r4") else controlled
            marks = answer(reader, part, reading, settings.chain_tokens)
            table[reading] = marks.pop("correct")
            if reading == "r1r2":
                table = table.join(marks)
        tables.append(table)
    outcomes = pd.concat(tables, ignore_index=True)
    outcomes.attrs["cpu_seconds"] = time.process_time() - started
    outcomes.attrs["exam"] = exam_digest(exam)
    return outcomes


def record(
    settings: Settings,
    corpus: Corpus,
    trained: Trained,
    outcomes: pd.DataFrame,
    out: Path | None = None,
    *,
    exam: list[PromptSet] | None = None,
) -> Record:
    """Record a run, and note which of its queries were the openings of training paragraphs.

    If the corpus or the exam is not the one that the settings make, the record says so, and has no
    command.

    Args:
        settings: The run's settings.
        corpus: What the model was trained on.
        trained: What ``train`` gave.
        outcomes: What ``evaluate`` gave.
        out: The record's folder. By default it lies under ``PELICAN_RUNS``.
        exam: What ``evaluate`` was given. By default the settings' own.

    Returns:
        The record, with the tables ``outcomes`` and ``history``.

    Example:
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> settings = Settings(profile="smoke")
        >>> corpus, exam = stages.make_corpus(settings), stages.draw_exam(settings)
        >>> trained = stages.train(settings, corpus)
        >>> outcomes = stages.evaluate(settings, trained.model, exam)
        >>> stages.record(settings, corpus, trained, outcomes, exam=exam).command
        'pelican run calcutec --profile smoke'
    """
    exam = exam or draw_exam(settings)
    if outcomes.attrs.get("exam") not in (None, exam_digest(exam)):
        raise PelicanError("These outcomes are of another exam. Give that one as `exam=`.")
    world, last = make_world(settings), trained.history.iloc[-1]
    facts = {
        "seconds": last["seconds"],
        "cpu_seconds": last["cpu_seconds"],
        "evaluation_cpu_seconds": outcomes.attrs.get("cpu_seconds"),
        **packaging.facts(trained.run),
        "corpus_tokens": len(corpus.tokens),
        "trained_tokens": int(last["tokens"]),
        "documents_cut_short": int((np.diff(corpus.offsets) > settings.context).sum()),
    }
    if isinstance(corpus, AnnotatedCorpus):
        entries = corpus.entries[: training_count(settings, corpus)]
        openings = Openings(world, entries)
        queries = [prompt.query.premises for prompt_set in exam for prompt in prompt_set.prompts]
        outcomes = outcomes.assign(opening=[openings.familiarity(query) for query in queries])
        facts["distinct_proofs"] = distinct_proofs(world, entries)

    tables = {"outcomes": outcomes, "history": trained.history}
    return save_record(
        settings,
        tables,
        fingerprint=fingerprint(corpus, exam),
        facts=facts,
        out=out,
        own=unplanned(settings, corpus, exam),
        models={None: _writer(settings, trained)},
    )


def examine(settings: Settings, model: Model, out: Path | None = None) -> Record:
    """Record the exam of a model that was made elsewhere."""
    settings, exam = settings.replace(save_model=False), draw_exam(settings)
    (scores,) = log_probabilities(model, [[0]], [[-1]])[0]
    if len(scores) != (words := len(make_world(settings).vocabulary)):
        raise PelicanError(
            f"The model scores {len(scores)} tokens, but a world of {settings.atoms} atoms has "
            f"{words}. Give the settings of its own world, or a function that drops any padding."
        )
    tables = {"outcomes": evaluate(settings, model, exam)}
    own = {"model": uuid.uuid4().hex[:16]}  # nothing can show that two such models are the same
    return save_record(settings, tables, fingerprint=exam_digest(exam), facts={}, out=out, own=own)


def _writer(settings: Settings, trained: Trained) -> ModelWriter:
    about = (
        f"It predicts Calcutec, a language of proofs about {settings.atoms} atoms, and was trained "
        f"with the setting pronouns={settings.pronouns}. A prompt ends at its query's arrow."
    )
    words, example = make_world(settings).vocabulary.words, "x1 x2 x3 -> r1 ; x4 x5 x6 ->"
    return packaging.writer(trained.run, words, about, example, pattern=WORD.pattern)


def context(settings: Settings) -> int:
    """The model's window."""
    return settings.context


def load_model(source: Record) -> PreTrainedModel:
    """The model of a run that was recorded with ``save_model``."""
    if not source.settings.get("save_model"):
        raise PelicanError(f"{source.folder} has no model. Run it with `--set save_model=true`.")
    return models.load(source.folder / "model")
