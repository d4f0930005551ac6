"""The corpus that a run trains on."""

import contextlib
import io
from pathlib import Path

import numpy as np

from pelican_lib.calcutec.corpus import Corpus, generate, generate_with
from pelican_lib.calcutec.export import read_corpus
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.world import make_world
from pelican_lib.calcutec.world_file import check_world, warn_if_foreign
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.exam import Sheet, exam_digest
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.settings import plugins


def make_corpus(settings: Settings) -> Corpus:
    """Generate the documents, or read them from ``corpus_file``."""
    if settings.corpus_file:
        path, world = Path(settings.corpus_file).expanduser(), make_world(settings)
        check_world(path, settings)
        corpus = read_corpus(path, world.vocabulary)
        warn_if_foreign(path, corpus, world)
        return corpus
    if settings.process:
        return generate_with(plugins.resolve(settings.process, {}, Process), settings)
    return generate(settings)


def unplanned(settings: Settings, corpus: Corpus) -> dict[str, str]:
    """A hash of the corpus, unless it is the one that the settings make."""
    with contextlib.redirect_stderr(io.StringIO()):  # any warning has been given
        given, usual = (
            digest(c.tokens.astype("int16"), c.offsets) for c in (corpus, make_corpus(settings))
        )
    return {} if given == usual else {"corpus": given}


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


def fingerprint(corpus: Corpus, sheets: list[Sheet]) -> str:
    """A hash of a run's documents and prompts."""
    return digest(corpus.tokens, exam_digest(sheets))
