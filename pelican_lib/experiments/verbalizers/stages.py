"""Load the model, put the prompts to it, and record what it chose."""

import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from pelican_lib import hardware
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers.plan import Trial, fingerprint, load_data, make_trials
from pelican_lib.experiments.verbalizers.settings import Settings
from pelican_lib.inference.local import LocalModel
from pelican_lib.progress import progress
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.verbalizers.datasets import Dataset
from pelican_lib.verbalizers.decisions import decide
from pelican_lib.verbalizers.prompts import CONTENT_FREE, Prompt, drops_needed, without_long_rows

_CHUNK = 1024  # queries whose whole prompts are in memory at once


def load_model(settings: Settings) -> LocalModel:
    """The causal language model that the settings name."""
    return LocalModel.load(settings.model, device=settings.device, precision=settings.precision)


def fit_data(datasets: Sequence[Dataset], model: LocalModel) -> list[Dataset]:
    """The data sets without any sentence that is too long for the model."""
    return [without_long_rows(dataset, model.count_tokens, model.window) for dataset in datasets]


def estimate(trials: Sequence[Trial], model: LocalModel) -> str:
    """How long the trials will take here, from the time of the last. Its scores are kept."""
    seconds = classify(trials[-1:], model).attrs["seconds"]
    sizes = [len(t.prompt.prefix) + t.queries["text"].str.len().sum() for t in trials]
    minutes = seconds * sum(sizes) / sizes[-1] / 60
    return f"{len(trials)} prompts will take about {minutes:,.0f} minutes on this machine."


def classify(trials: Sequence[Trial], model: LocalModel) -> pd.DataFrame:
    """The model's choice for every query of every trial.

    The model keeps its scores on disk, so a run resumes, and a larger one pays only for the rest.
    """
    began, began_cpu = time.perf_counter(), time.process_time()
    count_tokens = cache(model.count_tokens)
    parts = []
    for number, trial in enumerate(progress(trials, "Classifying", unit="prompt")):
        texts = trial.queries["text"].tolist()
        drops = np.array(drops_needed(trial.prompt, texts, count_tokens, model.window))
        for drop in np.unique(drops):
            answers = _answer(model, trial.prompt.without_first(drop), trial.queries[drops == drop])
            parts.append(answers.assign(prompt=number, dropped=drop))
    outcomes = pd.concat(parts, ignore_index=True)
    outcomes.attrs = {
        "seconds": round(time.perf_counter() - began, 1),
        "cpu_seconds": round(time.process_time() - began_cpu, 1),
    }
    return outcomes


def record(
    settings: Settings,
    datasets: Sequence[Dataset],
    trials: Sequence[Trial],
    model: LocalModel,
    outcomes: pd.DataFrame,
    out: Path | None = None,
) -> Record:
    """Save line numbers and outcomes. The sentences themselves are never saved."""
    about = {
        dataset.name: {
            "labels": dataset.labels,
            "words": dataset.words,
            "n_train": len(dataset.train),
            "n_test": len(dataset.test),
            "majority_label": dataset.train["label"].mode()[0],
            "checksums": dataset.checksums,
            "notes": dataset.notes,
        }
        for dataset in datasets
    }
    facts = {
        "model": model.name,
        "revision": model.revision,
        "window": model.window,
        "device": hardware.describe(settings.device, settings.precision),
        "seconds": outcomes.attrs["seconds"],
        "cpu_seconds": outcomes.attrs["cpu_seconds"],
        "datasets": about,
    }
    tables = {
        "prompts": pd.DataFrame([trial.about for trial in trials]),
        "outcomes": outcomes,
    }
    own = {} if model.name == settings.model else {"model": model.revision or "in memory"}
    mark = fingerprint(trials)
    return save_record(settings, tables, fingerprint=mark, facts=facts, out=out, own=own)


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    datasets = load_data(settings)
    model = load_model(settings)
    datasets = fit_data(datasets, model)
    trials = make_trials(settings, datasets)
    if settings.profile == "paper":
        print(estimate(trials, model), file=sys.stderr)
    return record(settings, datasets, trials, model, classify(trials, model), out)


def _answer(model: LocalModel, prompt: Prompt, queries: pd.DataFrame) -> pd.DataFrame:
    texts = [CONTENT_FREE, *queries["text"]]
    chunks = (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))
    scores = np.concatenate(
        [model.score([pair for text in chunk for pair in prompt.pairs(text)]) for chunk in chunks]
    ).reshape(len(texts), -1)
    if not np.isfinite(scores).all():
        raise PelicanError(f"{model.name} gave scores that aren't finite. Try precision=fp32.")
    return decide(queries["label"].to_numpy(), scores[1:], scores[0]).assign(line=queries.index)
