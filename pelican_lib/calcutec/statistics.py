"""What a corpus looks like, measured from its tokens."""

import re

import numpy as np
import pandas as pd

from pelican_lib.calcutec.corpus import AnnotatedCorpus
from pelican_lib.calcutec.vocabulary import ARROW, FIRST_PRONOUN, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import World

MEASURES = (
    "tokens in a document",
    "tokens in a paragraph",
    "steps in a paragraph",
    "first step to reach the topic",
)
_STEP = r"(?:[xr]\d+ )+-> [xr]\d+"
_DOCUMENT = re.compile(rf"(?:{_STEP} [,;] )*{_STEP} \.")


def histograms(corpus: AnnotatedCorpus) -> pd.DataFrame:
    """The paper's Figure 3: how often each of ``MEASURES`` takes each value."""
    tokens = corpus.tokens
    ends = np.flatnonzero((tokens == SEMICOLON) | (tokens == FULL_STOP)) + 1
    arrows = np.flatnonzero(tokens == ARROW)
    steps_so_far = np.searchsorted(arrows, np.concatenate([[0], ends]))

    document = np.searchsorted(corpus.offsets, arrows, side="right") - 1
    reaching = np.flatnonzero(tokens[arrows + 1] == FIRST_PRONOUN + corpus.pronouns[document, 0])
    paragraph = np.searchsorted(steps_so_far, reaching, side="right") - 1
    paragraphs, first = np.unique(paragraph, return_index=True)

    samples = (
        np.diff(corpus.offsets),
        np.diff(ends, prepend=0),
        np.diff(steps_so_far),
        reaching[first] - steps_so_far[paragraphs] + 1,
    )
    tables = []
    for measure, sample in zip(MEASURES, samples, strict=True):
        values, counts = np.unique(sample, return_counts=True)
        tables.append(pd.DataFrame({"measure": measure, "value": values, "count": counts}))
    return pd.concat(tables, ignore_index=True)


def well_formed_share(world: World, corpus: AnnotatedCorpus) -> float:
    """The share of documents that are paragraphs of steps, as in the paper's Figure 1."""
    texts = (world.vocabulary.decode(corpus[i]) for i in range(len(corpus)))
    return float(np.mean([bool(_DOCUMENT.fullmatch(text)) for text in texts]))


def left_branching_share(world: World, corpus: AnnotatedCorpus) -> float:
    """Of all derivations of a document's topics, the share that has the shape of Figure 4a."""
    entries = corpus.entries[:, :, None].astype(np.int64)
    keys, counts = np.unique(
        entries * world.atoms + corpus.meanings[:, None, 0], return_counts=True
    )
    derived = branching = 0
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        entry, topic = divmod(key, world.atoms)
        start, end = world.index.starts[entry : entry + 2]
        if topic in world.rule_table[world.index.rules[start:end], 2].tolist():
            derived += count
            branching += count * world.suits_a_topic(world.proof(entry).part(topic))
    return branching / derived
