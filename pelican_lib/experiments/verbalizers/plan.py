"""The data and the prompts that a run's settings ask for. No model is needed to make them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.verbalizers import schemes
from pelican_lib.verbalizers.datasets import Dataset, load_public
from pelican_lib.verbalizers.own_data import load_own
from pelican_lib.verbalizers.prompts import Prompt, examples
from pelican_lib.verbalizers.schemes import Scheme

STANDARD = "standard"


@dataclass(frozen=True)
class Trial:
    """One prompt and the queries to put to it. ``about`` is its row in the record."""

    prompt: Prompt
    queries: pd.DataFrame
    about: dict[str, str | int]


def load_data(settings: Settings) -> list[Dataset]:
    """The reader's files, or else the public data sets."""
    if not (settings.train and settings.test):
        return [load_public(name) for name in settings.datasets]
    dataset = load_own(
        settings.train,
        settings.test,
        text_column=settings.text_column,
        label_column=settings.label_column,
        verbalizers=settings.verbalizers,
        encoding=settings.encoding,
    )
    dataset.demonstrations(settings.shots, 0)  # too few rows should not wait for a model to load
    return [dataset]


def make_trials(settings: Settings, datasets: Sequence[Dataset]) -> list[Trial]:
    """Every prompt of the run. All schemes meet the same demonstrations and the same queries."""
    trials = []
    for dataset in datasets:
        for draw, queries in zip(settings.draws, _queries(settings, dataset), strict=True):
            for scheme, condition, shots in _arms(settings):
                rows = dataset.demonstrations(shots, draw, settings.seed)
                if condition == "shuffled":
                    generator = dataset.generator("shuffle", settings.seed, draw)
                    rows = rows.assign(label=generator.permutation(rows["label"].to_numpy()))
                separator = "\n" if condition == "newlines" else " "
                for template in _templates(settings, scheme.templates(dataset), draw):
                    for words in scheme.assignments(dataset):
                        about: dict[str, str | int] = {
                            "dataset": dataset.name,
                            "scheme": scheme.name,
                            "condition": condition,
                            "shots": shots,
                            "draw": draw,
                            "template": template,
                            "words": ", ".join(words),
                            "lines": " ".join(map(str, rows.index)),
                            "labels": " ".join(map(str, rows["label"])),
                        }
                        prompt = Prompt(
                            template, words, examples(rows), separator, condition == "endings"
                        )
                        trials.append(Trial(prompt, queries, about))
    return trials


def fingerprint(trials: Sequence[Trial]) -> str:
    """A hash of every text that the model reads, and of the right answers."""
    return digest(*([trial.prompt.pairs(""), examples(trial.queries)] for trial in trials))


def _queries(settings: Settings, dataset: Dataset) -> list[pd.DataFrame]:
    """The test rows of each draw."""
    draws, each = len(settings.draws), settings.limit
    if not settings.fresh_queries:
        return [dataset.queries(each, settings.seed)] * draws
    if draws * each > len(dataset.test):
        raise PelicanError(
            f"{draws} draws of {each} fresh sentences need {draws * each:,} test rows, and "
            f"{dataset.name} has {len(dataset.test):,}. Lower 'limit', or turn off 'fresh_queries'."
        )
    rows = dataset.queries(draws * each, settings.seed)
    return [rows.iloc[start : start + each] for start in range(0, len(rows), each)]


def _arms(settings: Settings) -> Iterator[tuple[Scheme, str, int]]:
    """Each scheme with each condition and count of shots that it is run under."""
    others: list[Scheme] = []
    if "crossed" in settings.controls:
        others += schemes.CROSSED
    if "words" in settings.controls:
        others += schemes.OTHER_WORDS
    elif settings.verbalizers:  # the reader's words are tried in both kinds of template
        others.append(schemes.TASK_WORDS_THOUGHT)
    for scheme in (*schemes.TABLE_4, *others):
        yield scheme, STANDARD, settings.shots
    for scheme in schemes.TABLE_4:
        for condition in ("shuffled", "newlines", "endings"):
            if condition in settings.controls:
                yield scheme, condition, settings.shots
        if "shots" in settings.controls:
            for shots in sorted(set(settings.shot_counts) - {settings.shots}):
                yield scheme, STANDARD, shots


def _templates(settings: Settings, templates: Sequence[str], draw: int) -> list[str]:
    turn = settings.draws.index(draw)
    count = min(settings.templates, len(templates))
    return [templates[(turn + step) % len(templates)] for step in range(count)]
