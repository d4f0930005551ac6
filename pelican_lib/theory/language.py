"""A language that meets the framework's assumptions, and its perfect model."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.settings import suggestion
from pelican_lib.theory.logic import Formula
from pelican_lib.theory.world import World, log, normalised

Association = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class Language:
    """A knowledge base, and a formula for each sentence (Assumption 5.1)."""

    knowledge: Formula
    meanings: Mapping[str, Formula]

    def meaning(self, sentence: str) -> Formula:
        """The paper's parsing function f."""
        if sentence not in self.meanings:
            hint = suggestion(sentence, self.meanings)
            raise PelicanError(f"The language has no sentence {sentence!r}. {hint}")
        return self.meanings[sentence]

    def consistent(self, paragraph: Iterable[str]) -> bool:
        """Whether one story can make all the sentences true (Assumption 3.2)."""
        return reduce(operator.and_, map(self.meaning, paragraph), self.knowledge).possible()

    def continuations(self, paragraph: Sequence[str], candidates: Iterable[str]) -> list[str]:
        """The candidates that a perfect model may write next (Definition 3.5)."""
        return [sentence for sentence in candidates if self.consistent([*paragraph, sentence])]

    def extended(self, meanings: Mapping[str, Formula]) -> "Language":
        """The language with further sentences."""
        return Language(self.knowledge, {**self.meanings, **meanings})

    def associate(self, association: Association) -> "Language":
        """The language within one document, where each word stands for any of its sentences.

        Replacing a sentence with its word then says less, and so can't make a contradiction
        (Assumption 3.3).
        """
        return self.extended(
            {
                word: reduce(operator.or_, map(self.meaning, sentences))
                for word, sentences in association.items()
            }
        )


def document_world(
    language: Language,
    inputs: Sequence[str],
    associations: Mapping[str, Association],
    prior: Sequence[float] | None = None,
) -> World:
    """The model of documents whose paragraphs are an input and a word (Assumption 3.4).

    A document draws an association from ``prior``, or uniformly. Each paragraph draws uniformly
    an input that some word can follow, and then such a word. The first association is the target.
    """
    words = tuple(dict.fromkeys(word for each in associations.values() for word in each))
    allowed = np.zeros((len(associations), len(inputs), len(words)), dtype=bool)
    for z, (name, association) in enumerate(associations.items()):
        local = language.associate(association)
        for x, sentence in enumerate(inputs):
            fitting = local.continuations([sentence], association)
            allowed[z, x] = [word in fitting for word in words]
        if not allowed[z].any():
            raise PelicanError(f"Under the association {name!r}, no word can follow any input.")
    weights = np.ones(len(associations)) if prior is None else np.asarray(prior, dtype=float)
    if weights.shape != (len(associations),) or not (weights.min() >= 0 and weights.sum() > 0):
        raise PelicanError("The prior needs a weight for each association, and none under 0.")
    return World(
        latents=tuple(associations),
        inputs=tuple(inputs),
        labels=words,
        log_prior=normalised(log(weights)),
        log_input=normalised(log(allowed.any(axis=-1))),
        log_label=normalised(log(allowed)),
        log_delimiter=np.zeros(len(associations)),
    )
