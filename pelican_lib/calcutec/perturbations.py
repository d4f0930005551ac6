"""Steps that change whole documents once they are written.

Each draws from a random stream that its name decides. So adding one changes neither the documents
that it is given nor the draws of any other.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from pelican_lib.calcutec.process import Document
from pelican_lib.calcutec.settings import REGISTERED, CorpusSettings
from pelican_lib.calcutec.vocabulary import ARROW, FIRST_PRONOUN, SEMICOLON
from pelican_lib.calcutec.world import World
from pelican_lib.errors import PelicanError
from pelican_lib.settings import plugins

Perturb = Callable[[Document, World, Generator], Sequence[int] | np.ndarray]
F = TypeVar("F", bound=Perturb)


def register(step: F) -> F:
    """A decorator, after which the setting ``perturbations`` takes the function's name.

    Args:
        step: A function of ``(document, world, rng)`` that returns the document's new token ids.

    Returns:
        The same function.

    Example:
        >>> from pelican_lib.calcutec import perturbations
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> @perturbations.register
        ... def first_ten(document, world, rng):
        ...     return document.tokens[:10]
        >>> corpus = stages.make_corpus(Settings(profile="smoke", perturbations="first_ten"))
        >>> len(corpus[0])
        10
    """
    REGISTERED[step.__name__] = step
    return step


def label_noise(document: Document, world: World, rng: Generator, share: float) -> np.ndarray:
    """Each pronoun after an arrow becomes the document's other one, with chance ``share``."""
    after_arrow = np.roll(document.tokens, 1) == ARROW
    return swap_pronouns(document, after_arrow & (rng.random(len(after_arrow)) < share))


def instability(document: Document, world: World, rng: Generator, share: float) -> np.ndarray:
    """In ``share`` of the paragraphs, a coin decides whether the pronouns change places."""
    paragraph = np.cumsum(np.equal(document.tokens, SEMICOLON))
    return swap_pronouns(document, (rng.random(paragraph[-1] + 1) < share / 2)[paragraph])


def swap_pronouns(document: Document, where: np.ndarray) -> np.ndarray:
    """Exchange a document's two pronouns in some places.

    Args:
        document: What a perturbation is given.
        where: True or false for each token. Tokens that are not pronouns never change.

    Returns:
        The new token ids.

    Example:
        >>> import numpy as np
        >>> from pelican_lib.calcutec.perturbations import swap_pronouns
        >>> from pelican_lib.calcutec.process import Document
        >>> from pelican_lib.calcutec.vocabulary import ARROW
        >>> r1, r2, x0 = 4, 5, 8
        >>> document = Document([r1, x0, ARROW, r2], (0, 1), meanings=(), proofs=[])
        >>> is_label = np.roll(document.tokens, 1) == ARROW
        >>> swap_pronouns(document, is_label).tolist() == [r1, x0, ARROW, r1]
        True
    """
    tokens, (a, b) = np.array(document.tokens), np.add(document.pronouns, FIRST_PRONOUN)
    return np.where(where & ((tokens == a) | (tokens == b)), a + b - tokens, tokens)


def chosen(settings: CorpusSettings) -> list[tuple[str, Perturb]]:
    """The steps that the settings ask for, in order, each with the name of its stream."""
    ours = [(instability, settings.instability), (label_noise, settings.label_noise)]
    steps: list[tuple[str, Perturb]] = [(f.__name__, partial(f, share=x)) for f, x in ours if x]
    for name in settings.perturbations:
        if not callable(step := plugins.resolve(name, {})):
            raise PelicanError(f"The perturbation {name} is not a function.")
        steps.append((getattr(step, "__name__", type(step).__name__), step))
    return steps


def apply(
    documents: list[Document], world: World, settings: CorpusSettings, block: int
) -> list[Document]:
    """Pass a block of documents through every step."""
    names: list[str] = []
    for name, step in chosen(settings):
        stream = [zlib.crc32(name.encode()), names.count(name), block]
        rng = np.random.default_rng([settings.seed_of("corpus"), 4, *stream])
        documents = [
            each._replace(tokens=_checked(name, step(each, world, rng), world))
            for each in documents
        ]
        names.append(name)
    return documents


def _checked(name: str, returned: object, world: World) -> list[int]:
    tokens, size = np.asarray(returned), len(world.vocabulary)
    is_list = tokens.ndim == 1 and len(tokens) > 1 and tokens.dtype.kind in "iu"
    if not is_list or tokens.min() < 0 or tokens.max() >= size:
        raise PelicanError(
            f"The perturbation {name!r} must return two or more token ids, from 0 to {size - 1}."
        )
    return tokens.tolist()
