"""Train a model on a corpus, through a curriculum if there is one."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.calcutec.corpus import Corpus
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec.data import make_corpus, training_count, truncate
from pelican_lib.experiments.calcutec.exam import draw_probe, exam_digest
from pelican_lib.experiments.calcutec.settings import Reading, Settings
from pelican_lib.experiments.calcutec.stages.reading import answer
from pelican_lib.training import loop
from pelican_lib.training.data import Sequences
from pelican_lib.training.trial import Sample

RUNNING_TOTALS = ["step", "examples", "tokens", "seconds", "cpu_seconds"]


@dataclass(frozen=True)
class Trained:
    """A model, a row of ``history`` for each evaluation, and the run of its last lesson."""

    model: PreTrainedModel
    history: pd.DataFrame
    run: loop.TrainedModel


def train(settings: Settings, corpus: Corpus) -> Trained:
    """Train a model. An interrupted run resumes, and a finished one comes from the cache.

    Args:
        settings: The run's settings.
        corpus: What ``make_corpus`` gave, or a corpus of your own. Its last documents, a share of
            ``validation_share``, are held out.

    Returns:
        The transformers ``model``, and a ``history`` with a row for each evaluation.

    Example:
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> settings = Settings(profile="smoke")
        >>> trained = stages.train(settings, stages.make_corpus(settings))
        >>> trained.history["step"].tolist()
        [3, 6]
    """
    run = None
    histories: list[pd.DataFrame] = []
    for number, lesson in enumerate(settings.lessons()):
        documents = corpus if lesson is settings else make_corpus(lesson)
        parts = truncate(documents, lesson.context).split(training_count(lesson, documents))
        data, validation = (Sequences(part.tokens, part.offsets) for part in parts)
        run = loop.train(
            lesson,
            data,
            validation,
            vocabulary_size=len(make_world(settings).vocabulary),
            seed=settings.seed_of("model"),
            context=settings.context,
            evaluate=partial(probe, settings=lesson),
            evaluate_key=[exam_digest(draw_probe(lesson)), lesson.chain_tokens],
            start_from=run.folder / "model" if run else None,
        )
        history = run.history.assign(lesson=number)
        if histories:
            history[RUNNING_TOTALS] += histories[-1][RUNNING_TOTALS].max()
        histories.append(history)
    assert run is not None
    return Trained(run.model, pd.concat(histories, ignore_index=True), run)


def sample(settings: Settings) -> Sample:
    """This run with a few documents, for ``pelican check``."""
    corpus = truncate(make_corpus(settings.replace(documents=100)), settings.context)
    size = len(make_world(settings).vocabulary)
    return Sample(settings, Sequences(corpus.tokens, corpus.offsets), size, settings.context)


def probe(model: PreTrainedModel, settings: Settings) -> dict[str, float]:
    """Accuracy on validation tasks. A model that has met no pronoun is given atoms instead."""
    reading: Reading = "atoms" if settings.pronouns == "none" else "r1r2"
    return {
        "chain" if prompt_set.chain else "plain": float(
            answer(model, prompt_set, reading, settings.chain_tokens)["correct"].mean()
        )
        for prompt_set in draw_probe(settings)
    }
