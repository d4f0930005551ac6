"""The corpus that a run trains on."""

from pathlib import Path

import numpy as np

from pelican_lib.calcutec.corpus import Corpus, generate, generate_with
from pelican_lib.calcutec.export import read_corpus
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.world import make_world
from pelican_lib.calcutec.world_file import check_world, warn_if_foreign
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.exam import PromptSet, exam_digest, planned_exam
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.files.storage import checksum, digest
from pelican_lib.settings import plugins

# The hash of each corpus that `make_corpus` has given, so that no record needs to make it again.
_made: dict[tuple[Settings, str], str] = {}


def make_corpus(settings: Settings) -> Corpus:
    """Generate the training documents, or read them from ``corpus_file``.

    Args:
        settings: The run's settings.

    Returns:
        The documents. ``corpus[i]`` is a list of one document's token ids.

    Example:
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> len(stages.make_corpus(Settings(profile="smoke", documents=20)))
        20
    """
    if settings.corpus_file:
        path, world = Path(settings.corpus_file).expanduser(), make_world(settings)
        check_world(path, settings)
        corpus = read_corpus(path, world.vocabulary)
        warn_if_foreign(path, corpus, world)
    elif settings.process:
        corpus = generate_with(plugins.resolve(settings.process, {}, Process), settings)
    else:
        corpus = generate(settings)
    _made[_source(settings)] = _corpus_digest(corpus)
    return corpus


def unplanned(settings: Settings, corpus: Corpus, exam: list[PromptSet]) -> dict[str, str]:
    """A hash of the corpus, and of the exam, unless it is the one that the settings make."""
    given = {"corpus": _corpus_digest(corpus), "exam": exam_digest(exam)}
    planned = {"corpus": _planned_corpus(settings), "exam": planned_exam(settings)}
    return {name: mark for name, mark in given.items() if mark != planned[name]}


def training_count(settings: Settings, corpus: Corpus) -> int:
    """How many of the documents are for training. The rest are for validation."""
    count = settings.replace(documents=len(corpus)).training_documents
    if count == len(corpus):
        raise PelicanError(
            "Training needs a document for validation: at least two 'documents', and a "
            "'validation_share' above 0."
        )
    return count


def truncate(corpus: Corpus, length: int) -> Corpus:
    """Cut each document to the model's window, as the paper does."""
    lengths = np.diff(corpus.offsets)
    keep = np.ones(len(corpus.tokens), dtype=bool)
    for document in np.flatnonzero(lengths > length):
        keep[corpus.offsets[document] + length : corpus.offsets[document + 1]] = False
    return Corpus(corpus.tokens[keep], np.cumsum([0, *np.minimum(lengths, length)]))


def fingerprint(corpus: Corpus, prompt_sets: list[PromptSet]) -> str:
    """A hash of a run's documents and prompts."""
    return digest(corpus.tokens, exam_digest(prompt_sets))


def _planned_corpus(settings: Settings) -> str:
    return _made.get(_source(settings)) or _corpus_digest(make_corpus(settings))


def _source(settings: Settings) -> tuple[Settings, str]:
    """All that decides a corpus. Its file may be edited while the settings stay the same."""
    path = Path(settings.corpus_file).expanduser()
    return settings, checksum(path) if path.is_file() else ""


def _corpus_digest(corpus: Corpus) -> str:
    return digest(corpus.tokens.astype("int16"), corpus.offsets)
