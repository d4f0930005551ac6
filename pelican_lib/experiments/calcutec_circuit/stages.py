"""The stages of the search: train with checkpoints, choose heads on prompts, and follow them."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.calcutec import swaps
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import stages as calcutec
from pelican_lib.experiments.calcutec.exam import HEADLINE, draw_sheet
from pelican_lib.experiments.calcutec_circuit.patching import Head, heads_of, log_odds
from pelican_lib.experiments.calcutec_circuit.settings import Settings
from pelican_lib.progress import progress
from pelican_lib.records import Record, save_record
from pelican_lib.storage import digest
from pelican_lib.training import models

Texts = dict[str, list[swaps.Swap]]
UNREAD_CORPUS = 987_654  # the seed of documents that no model of the study is trained on


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that kept its checkpoints is not trained again."""
    texts, source = draw_texts(settings), settings.of_model()
    trained = calcutec.train(source, calcutec.make_corpus(source))
    started = time.process_time()
    every = {f"{layer}.{head}": [(layer, head)] for layer, head in heads_of(trained.model)}
    heads = patch(trained.model, texts, every)
    chosen = choose(heads, list(every))
    together = {"chosen": [head for name in chosen for head in every[name]]}

    history = trained.run.history
    places = np.unique(np.geomspace(1, len(history), settings.points).round().astype(int)) - 1
    moments = []
    for step, tokens in progress(history.iloc[places][["step", "tokens"]].to_numpy(), "Patching"):
        model = models.load(trained.run.folder / f"step-{step}").to(trained.model.device)
        moments.append(patch(model, texts, together).assign(step=step, tokens=tokens))

    facts = {"chosen": chosen, "atoms": source.atoms, "parameters": trained.model.num_parameters()}
    facts["cpu_seconds"] = history["cpu_seconds"].iloc[-1] + time.process_time() - started
    tables = {"heads": heads, "checkpoints": pd.concat(moments, ignore_index=True)}
    return save_record(settings, tables, fingerprint=fingerprint(texts), facts=facts, out=out)


def draw_texts(settings: Settings) -> Texts:
    """Prompts of 16 plain shots, and documents. Their pronouns are stable, whatever the variant."""
    source = settings.of_model()
    world = make_world(source)
    sheet = draw_sheet(world, *HEADLINE, 16, False, settings.tasks, 4, world.seed)
    unread = {"pronouns": "stable", "corpus_seed": UNREAD_CORPUS, "documents": settings.documents}
    corpus = calcutec.make_corpus(source.replace(**unread))
    starts = (np.array(corpus[i][: source.context]).tolist() for i in range(len(corpus)))
    documents = [swap for start in starts if (swap := swaps.of_document(start, world.vocabulary))]
    if not documents:
        raise PelicanError("No document has a pronoun to foretell. Raise 'documents'.")
    return {"prompts": [*map(swaps.of_prompt, sheet.prompts)], "documents": documents}


def patch(
    model: PreTrainedModel, texts: Texts, patches: Mapping[str, Sequence[Head]]
) -> pd.DataFrame:
    """``log_odds`` on both kinds of text, which the column ``texts`` names."""
    tables = [log_odds(model, each, patches).assign(texts=kind) for kind, each in texts.items()]
    return pd.concat(tables, ignore_index=True).round(3)


def choose(heads: pd.DataFrame, names: list[str]) -> list[str]:
    """The quarter of the heads that carry most of a label. Documents have no say."""
    left = heads.loc[heads["texts"] == "prompts", names].mean()
    return sorted(left.nsmallest(max(len(names) // 4, 1)).index)


def fingerprint(texts: Texts) -> str:
    """A hash of the texts and their answers."""
    return digest([[*swap] for each in texts.values() for swap in each])
