"""The stages of the search: rank the heads by where they look, remove them, and test again."""

import copy
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import PreTrainedModel

from pelican_lib.calcutec.vocabulary import SEMICOLON
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import stages as calcutec
from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.exam import (
    HEADLINE,
    VALIDATION_STREAM,
    Sheet,
    draw_sheet,
    exam_digest,
)
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.experiments.calcutec_heads.settings import Settings
from pelican_lib.progress import progress
from pelican_lib.records import Record, load_record, save_record
from pelican_lib.storage import digest
from pelican_lib.training import models

Head = tuple[int, int]


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. The heads are ranked on some prompts, and tested on others."""
    started = time.process_time()
    source = source_record(settings)
    model, (search, *tests) = calcutec.load_model(source), draw_exam(settings, source)
    heads = preferences(model, search)
    tables = {"heads": heads, "outcomes": ablations(model, heads, settings.ablated, tests)}
    facts = {"cpu_seconds": time.process_time() - started}
    return save_record(
        settings, tables, fingerprint=fingerprint(settings, source), facts=facts, out=out
    )


def source_record(settings: Settings) -> Record:
    """The record whose model is examined."""
    return load_record(Path(settings.source).expanduser()) if settings.source else study.main_run()


def draw_exam(settings: Settings, source: Record) -> list[Sheet]:
    """Prompts to rank the heads on, then the plain and chain-of-thought tests."""
    world = make_world(ModelSettings.stored(source.settings))
    sizes, seed = (settings.tasks, settings.queries), settings.seed
    return [
        draw_sheet(world, *HEADLINE, 16, False, *sizes, seed + VALIDATION_STREAM),
        draw_sheet(world, *HEADLINE, 16, False, *sizes, seed),
        draw_sheet(world, *HEADLINE, 4, True, *sizes, seed),
    ]


def fingerprint(settings: Settings, source: Record) -> str:
    """A hash of the model's weights and the prompts."""
    weights = models.weights_folder(source.folder) / "model.safetensors"
    return digest(weights.read_bytes(), exam_digest(draw_exam(settings, source)))


def attention(model: PreTrainedModel, tokens: list[int]) -> np.ndarray:
    """Where the last token looks: weights indexed ``[layer, head, token]``."""
    model.set_attn_implementation("eager")  # the fused kernel never forms the weights
    with torch.no_grad():
        layers = model(
            torch.tensor([tokens], device=model.device), output_attentions=True
        ).attentions
    return torch.stack(layers)[:, 0, :, -1].cpu().numpy()


def preferences(model: PreTrainedModel, sheet: Sheet) -> pd.DataFrame:
    """Each head's attention from the query to demonstrations of its own and the other class."""
    totals = np.zeros((2, model.config.num_hidden_layers, model.config.num_attention_heads))
    for prompt in sheet.prompts:
        tokens = prompt.tokens()
        weights, start = attention(model, tokens), 0
        for example in prompt.demonstrations:
            end = tokens.index(SEMICOLON, start) + 1
            totals[int(example.label != prompt.query.label)] += weights[..., start:end].sum(-1)
            start = end
    own, other = totals / len(sheet.prompts)
    rows = [(*head, own[head], other[head]) for head in np.ndindex(own.shape)]
    table = pd.DataFrame(rows, columns=["layer", "head", "own", "other"])
    return table.assign(preference=table["own"] - table["other"])


def without(model: PreTrainedModel, heads: Iterable[Head]) -> PreTrainedModel:
    """A copy of the model in which these heads write nothing."""
    model = copy.deepcopy(model)
    size = model.config.hidden_size // model.config.num_attention_heads
    for layer, head in heads:
        block: Any = models.blocks(model)[layer]
        # GPT-2 stores its matrices transposed.
        weight = (
            block.attn.c_proj.weight.T if hasattr(block, "attn") else block.self_attn.o_proj.weight
        )
        weight.detach()[:, head * size : (head + 1) * size] = 0
    return model


def ablations(
    model: PreTrainedModel, heads: pd.DataFrame, count: int, tests: list[Sheet]
) -> pd.DataFrame:
    """Outcomes with no head removed, with each one alone, and with the best matchers together."""
    if count > len(heads):
        raise PelicanError(f"'ablated' is {count}, but the model has {len(heads)} heads.")
    every = list(zip(heads["layer"], heads["head"], strict=True))
    best = [every[i] for i in heads["preference"].nlargest(count).index]
    removals = {"none": [], "matching": best} | {f"{h[0]}.{h[1]}": [h] for h in every}
    tables = []
    for name, removed in progress(removals.items(), "Ablating"):
        ablated = without(model, removed)
        for sheet in tests:
            marks = calcutec.answer(ablated, sheet).rename(columns={"correct": "r1r2"})
            tables.append(sheet.baselines.join(marks).assign(removed=name))
    return pd.concat(tables, ignore_index=True)
