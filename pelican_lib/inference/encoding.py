"""Tokenise many texts that start alike, and their common start only once."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from pelican_lib.inference.tree import common_length

Tokenise = Callable[[list[str]], list[list[int]]]

LONG_START = 512  # characters that texts must share for it to be worth the trouble
OVERLAP = 96  # characters of the common start that are tokenised again with each text
AGREEMENT = 4  # tokens of the overlap on which both tokenisations must agree


def encode_all(tokenise: Tokenise, texts: Sequence[str]) -> list[np.ndarray]:
    """The same as ``tokenise(texts)``."""
    groups = defaultdict(list)
    for text in dict.fromkeys(texts):
        groups[text[:LONG_START]].append(text)
    ids: dict[str, np.ndarray] = {}
    for group in groups.values():
        if len(group) > 2:
            ids |= _spliced(tokenise, group)
    if rest := [text for text in dict.fromkeys(texts) if text not in ids]:
        ids |= {t: np.array(row, np.int64) for t, row in zip(rest, tokenise(rest), strict=True)}
    return [ids[text] for text in texts]


def _spliced(tokenise: Tokenise, texts: list[str]) -> dict[str, np.ndarray]:
    """Join the common start's tokens to those of each text's end, where the two agree.

    A cut changes the tokens near it, on both sides. So the pieces overlap, and are joined inside
    a run of tokens that neither cut has touched. A text without such a run is left out.
    """
    start = os.path.commonprefix(texts)  # noqa: RUF071 (these are not paths)
    cut = len(start) - OVERLAP
    head, overlap, *tails = (
        np.array(row, np.int64) for row in tokenise([start, start[cut:], *(t[cut:] for t in texts)])
    )
    settled = len(overlap) - common_length(head[::-1], overlap[::-1])
    spliced = {}
    for text, tail in zip(texts, tails, strict=True):
        if common_length(overlap, tail) >= settled + AGREEMENT:
            spliced[text] = np.concatenate([head[: settled - len(overlap)], tail[settled:]])
    return spliced
