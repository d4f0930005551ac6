"""Have a model answer prompts."""

import numpy as np
import pandas as pd

from pelican_lib.calcutec.baselines import credit
from pelican_lib.calcutec.corpus import Corpus
from pelican_lib.calcutec.prompts import COMMON, RARE, shuffle_labels, spare_atoms
from pelican_lib.calcutec.scoring import find_slip, mark_chain, stop_tokens
from pelican_lib.calcutec.vocabulary import ARROW, SEMICOLON, Vocabulary
from pelican_lib.experiments.calcutec.exam import PromptSet
from pelican_lib.experiments.calcutec.settings import Reading
from pelican_lib.inference.engine import Model
from pelican_lib.inference.tokens import greedy, log_probabilities


def answer(
    model: Model, prompt_set: PromptSet, reading: Reading = "r1r2", chain_tokens: int = 40
) -> pd.DataFrame:
    """A row for each prompt: ``correct``, and for chains of thought the rest of their marks."""
    rng, prompts = np.random.default_rng(0), prompt_set.prompts
    if reading == "shuffled":
        prompts = [shuffle_labels(prompt, rng) for prompt in prompts]
    pronouns = RARE if reading == "r3r4" else COMMON
    pairs = [spare_atoms(p, rng) if reading == "atoms" else pronouns for p in prompts]
    tokens = [
        p.tokens(pair, chain=prompt_set.chain) for p, pair in zip(prompts, pairs, strict=True)
    ]

    if prompt_set.chain:
        # Atoms differ from prompt to prompt, so `mark_chain` cuts those chains at their answers.
        stops = stop_tokens(() if reading == "atoms" else pronouns)
        chains = greedy(model, tokens, max_new_tokens=chain_tokens, stop_ids=stops)
        marks = [pd.DataFrame(map(f, prompts, pairs, chains)) for f in (mark_chain, find_slip)]
        return pd.concat(marks, axis=1).astype(float)

    rows, correct = log_probabilities(model, tokens, [[-1]] * len(tokens)), []
    for prompt, pair, (scores,) in zip(prompts, pairs, rows, strict=True):
        label = prompt.query.label
        right, wrong = prompt.verbalizer(label, pair), prompt.verbalizer(1 - label, pair)
        correct.append(credit(scores[right], scores[wrong]))
    return pd.DataFrame({"correct": correct})


def surprise_at_consequents(model: Model, vocabulary: Vocabulary, corpus: Corpus) -> pd.DataFrame:
    """The loss at each word after an arrow, with its paragraph's number and its kind of word."""
    documents = [np.array(corpus[i]) for i in range(len(corpus))]
    arrows = [np.flatnonzero(document == ARROW) for document in documents]
    tables = []
    for number, scores in enumerate(log_probabilities(model, documents, arrows)):
        document, at = documents[number], arrows[number]
        words = document[at + 1]
        table = {
            "document": number,
            "paragraph": 1 + np.cumsum(document == SEMICOLON)[at],
            "word": np.where(words < vocabulary.first_atom, "pronoun", "atom"),
            "nats": -scores[np.arange(len(at)), words],
        }
        tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True)
