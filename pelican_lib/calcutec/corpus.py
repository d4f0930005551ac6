"""A corpus as token arrays, written in blocks that each have their own random stream."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pelican_lib.calcutec import kernel, perturbations
from pelican_lib.calcutec.process import NO_DOCUMENT, Document, Process
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.world import World, make_world
from pelican_lib.errors import PelicanError
from pelican_lib.progress import progress

BLOCK = 250
MAX_PARAGRAPHS_IN_MEMORY = 50_000_000


@dataclass(frozen=True)
class Corpus:
    """Document ``i`` is ``tokens[offsets[i]:offsets[i + 1]]``, which is also ``corpus[i]``."""

    tokens: np.ndarray
    offsets: np.ndarray

    @staticmethod
    def from_rows(rows: Sequence[Sequence[int]]) -> "Corpus":
        """A corpus from each document's tokens."""
        tokens = np.fromiter(itertools.chain.from_iterable(rows), np.int16)
        return Corpus(tokens, np.cumsum([0, *map(len, rows)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, document: int) -> list[int]:
        return self.tokens[self.offsets[document] : self.offsets[document + 1]].tolist()

    def split(self, count: int) -> tuple["Corpus", "Corpus"]:
        """The first ``count`` documents, and the rest."""
        cut = self.offsets[count]
        return (
            Corpus(self.tokens[:cut], self.offsets[: count + 1]),
            Corpus(self.tokens[cut:], self.offsets[count:] - cut),
        )


@dataclass(frozen=True)
class AnnotatedCorpus(Corpus):
    """A corpus with each document's r_a and r_b, their meanings, and its entries of the index."""

    pronouns: np.ndarray
    meanings: np.ndarray
    entries: np.ndarray


def generate(settings: CorpusSettings) -> AnnotatedCorpus:
    """Write a corpus with the compiled kernel. A smaller corpus is the start of a larger one."""
    if settings.documents * settings.paragraphs > MAX_PARAGRAPHS_IN_MEMORY:
        raise PelicanError(
            f"A corpus in memory has at most {MAX_PARAGRAPHS_IN_MEMORY:,} paragraphs. Lower "
            "'documents', or stream it to a file with `pelican calcutec generate`."
        )
    parts = list(blocks(settings))
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    joined = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("tokens", "pronouns", "meanings", "entries")
    }
    return AnnotatedCorpus(offsets=np.cumsum(lengths), **joined)


def generate_with(process: Process, settings: CorpusSettings) -> Corpus:
    """Write a corpus in plain Python. ``Process()`` gives the same tokens as ``generate``."""
    world, rows = make_world(settings), []
    for start in progress(range(0, settings.documents, BLOCK), "Writing"):
        count, rng = _plan_block(settings, start)
        written = [process.document(world, settings, rng) for _ in range(count)]
        rows += [each.tokens for each in perturbations.apply(written, world, settings, start)]
    return Corpus.from_rows(rows)


def blocks(settings: CorpusSettings) -> Iterator[AnnotatedCorpus]:
    """The corpus in order, with no more blocks in memory than there are workers."""
    world = make_world(settings)
    pairs, starts = world.topic_pairs, range(0, settings.documents, BLOCK)
    with ThreadPoolExecutor(settings.workers) as pool:
        for i in range(0, len(starts), settings.workers):
            wave = starts[i : i + settings.workers]
            yield from pool.map(lambda start: _block(world, pairs, settings, start), wave)


def distinct_proofs(world: World, entries: np.ndarray) -> int:
    """How many different sets of rules some entries of the index hold."""
    return len({frozenset(world.proof(entry).steps) for entry in np.unique(entries)})


def _plan_block(settings: CorpusSettings, start: int) -> tuple[int, np.random.Generator]:
    rng = np.random.default_rng([settings.seed_of("corpus"), 1, start])
    return min(BLOCK, settings.documents - start), rng


def _block(
    world: World, pairs: np.ndarray, settings: CorpusSettings, start: int
) -> AnnotatedCorpus:
    count, rng = _plan_block(settings, start)
    longest_paragraph = 5 * int(np.diff(world.index.starts).max()) + 2
    tokens = np.empty(count * settings.paragraphs * longest_paragraph, np.int16)
    offsets = np.zeros(count + 1, np.int64)
    notes = [
        np.empty((count, *shape), np.int32) for shape in [(2,), (2, 2), (settings.paragraphs,)]
    ]
    options = kernel.Options(
        pronoun_weights=np.array(settings.pronoun_weights) / max(settings.pronoun_weights),
        p_skip=settings.p_skip,
        rewrite_first_step=settings.rewrite_first_step,
        has_pronouns=settings.pronouns != "none",
        unstable=settings.pronouns == "unstable",
        p_broken=settings.p_broken,
    )
    out = (tokens, offsets, *notes)
    if not kernel.write_documents(
        world.rule_table, world.index, pairs, world.held_out, options, out, rng
    ):
        raise PelicanError(NO_DOCUMENT)
    block = AnnotatedCorpus(tokens[: offsets[-1]].copy(), offsets, *notes)
    return _perturbed(block, world, settings, start) if perturbations.chosen(settings) else block


def _perturbed(
    block: AnnotatedCorpus, world: World, settings: CorpusSettings, start: int
) -> AnnotatedCorpus:
    proof = cache(world.proof)
    notes = zip(block.pronouns.tolist(), block.meanings.tolist(), block.entries, strict=True)
    written = [
        Document(block[i], (a, b), (tuple(first), tuple(second)), [*map(proof, entries)])
        for i, ((a, b), (first, second), entries) in enumerate(notes)
    ]
    changed = perturbations.apply(written, world, settings, start)
    rows = Corpus.from_rows([each.tokens for each in changed])
    return replace(block, tokens=rows.tokens, offsets=rows.offsets)
