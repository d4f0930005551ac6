"""Corpora as JSON Lines: write ours, and read anyone's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from pelican_lib.calcutec.corpus import AnnotatedCorpus, Corpus, blocks, distinct_proofs
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.vocabulary import FULL_STOP, SEMICOLON, Vocabulary
from pelican_lib.calcutec.world import World, make_world
from pelican_lib.calcutec.world_file import world_file, write_world
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic
from pelican_lib.progress import progress

MAX_FILE_BYTES = 2**31
MAX_LINE_CHARACTERS = 2**20


class ExportSettings(CorpusSettings):
    """What ``pelican calcutec generate`` takes."""

    annotate: bool = Field(
        False, description="Add meanings, proofs and token spans, and write the rules beside it."
    )


def generate_file(out: Path, values: dict[str, str]) -> str:
    """Stream a corpus to ``out``, and return a line that sums it up."""
    settings = ExportSettings(**values)
    if out.is_dir():
        raise PelicanError(f"{out} is a folder. Name the file to write.")
    _check_world_file(world_file(out))
    world = make_world(settings)
    used, tokens, number = np.zeros(len(world.index.cumulative), dtype=bool), 0, 0
    with (
        atomic(out) as scratch,
        scratch.open("w", encoding="utf-8", newline="\n") as file,
        progress(None, "Writing", total=settings.documents, unit="doc") as bar,
    ):
        for block in blocks(settings):
            for i in range(len(block)):
                split = "train" if number < settings.training_documents else "validation"
                row = {"text": world.vocabulary.decode(block[i]), "split": split}
                notes = annotations(world, block, i) if settings.annotate else {}
                file.write(json.dumps(row | notes) + "\n")
                number += 1
            used[block.entries] = True
            tokens += len(block.tokens)
            bar.update(len(block))
    summary = (
        f"Wrote {number:,} documents ({number - settings.training_documents:,} for validation), "
        f"{tokens:,} tokens and {distinct_proofs(world, np.flatnonzero(used)):,} distinct proofs "
        f"to {out}."
    )
    if settings.annotate or world_file(out).exists():  # an earlier corpus's would mislead
        summary += f" The rules are in {write_world(out, world, settings)}."
    return summary


def _check_world_file(path: Path) -> None:
    """The user didn't name this file, so it is replaced only if an earlier corpus came with it."""
    if not path.exists():
        return
    try:
        ours = {"settings", "rules", "held_out_pairs"} <= set(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        ours = False
    if not ours:
        raise PelicanError(
            f"The corpus's rules would go in {path}, which holds something else. "
            "Move that away, or give the corpus another name."
        )


def annotations(world: World, corpus: AnnotatedCorpus, document: int) -> dict[str, Any]:
    """What the pronouns mean, and each paragraph's span of tokens and its unperturbed proof."""
    ends = (np.flatnonzero(np.isin(corpus[document], (SEMICOLON, FULL_STOP))) + 1).tolist()
    entries = corpus.entries[document]
    if len(ends) != len(entries):
        raise PelicanError("A perturbation changed the count of paragraphs. Turn off 'annotate'.")
    topics = np.searchsorted(world.index.first, entries, side="right") - 1
    pronouns = zip(corpus.pronouns[document], corpus.meanings[document], strict=True)
    return {
        "pronouns": {f"r{p + 1}": [f"x{atom}" for atom in pair] for p, pair in pronouns},
        "paragraphs": [
            {"span": [start, end], "topic": f"x{topic}", "proof": [*map(str, world.proof(e).steps)]}
            for start, end, topic, e in zip([0, *ends[:-1]], ends, topics, entries, strict=True)
        ],
    }


def read_corpus(path: Path, vocabulary: Vocabulary) -> Corpus:
    """Read a JSON Lines file that has a ``text`` for each document."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise PelicanError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**30} GB.")
        rows = list(_documents(path, vocabulary))
    except OSError as error:
        raise PelicanError(f"Can't read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise PelicanError(f"{path} is not UTF-8 text.") from error
    if not rows:
        raise PelicanError(f"{path} holds no documents.")
    return Corpus(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))


def _documents(path: Path, vocabulary: Vocabulary) -> Iterator[np.ndarray]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            try:
                if line.strip():
                    yield np.array(vocabulary.encode(_text_of(line)), np.int16)
            except PelicanError as error:
                raise PelicanError(f"{path}, line {number}: {error}") from None


def _text_of(line: str) -> str:
    if len(line) == MAX_LINE_CHARACTERS:
        raise PelicanError(f"a line must be shorter than {MAX_LINE_CHARACTERS:,} characters.")
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        raise PelicanError("this is not JSON.") from None
    text = row.get("text") if isinstance(row, dict) else None
    if not isinstance(text, str) or not text.strip():
        raise PelicanError('a document is an object like {"text": "x1 x2 -> r1 ."}.')
    return text
