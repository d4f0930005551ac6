"""Train a model for each variant, let it write the answers to long problems, and record them."""

import itertools
import shutil
import time
from pathlib import Path

import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup_trained import data
from pelican_lib.experiments.markup_trained.data import Problem
from pelican_lib.experiments.markup_trained.settings import Settings
from pelican_lib.inference.tokens import greedy
from pelican_lib.markup import terse
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record, save_record
from pelican_lib.training import loop, models
from pelican_lib.training.data import Sequences
from pelican_lib.training.trial import Sample

CONTEXT = 2048  # room for a sum of 100 digits
MOST_EXAMPLES = 1_000_000  # a longer run meets them again
SPARE_TOKENS = 8


def sequences(settings: Settings, variant: Variant, stream: str, count: int) -> Sequences:
    """The first examples of a stream, as tokens."""
    ids = {symbol: index for index, symbol in enumerate(data.symbols(settings))}
    rows, masks = [], []
    for example in itertools.islice(data.training_examples(settings, variant, stream), count):
        rows.append([ids[symbol] for symbol in (*example.prompt, *example.completion)])
        masks.append(example.taught)
    return Sequences.from_lists(rows, masks)


def sample(settings: Settings) -> Sample:
    """This run with a few examples, for ``pelican check``."""
    few = sequences(settings, Variant.BOTH, "training", 200)
    return Sample(settings, few, len(data.symbols(settings)), CONTEXT, len(settings.variants))


def train(settings: Settings, variant: Variant) -> loop.TrainedModel:
    """Train one variant's model on short problems, or load it if that is done."""
    symbols, size = data.symbols(settings), data.batch_size(settings, variant)
    watched = data.validation_problems(settings)
    return loop.train(
        settings.replace(batch_size=size),
        sequences(settings, variant, "training", min(settings.steps * size, MOST_EXAMPLES)),
        sequences(settings, variant, "loss", 4 * size),
        vocabulary_size=len(symbols),
        context=CONTEXT,
        seed=settings.seed,
        evaluate=lambda model: {
            name: solve(settings, model, variant, problems)["correct"].mean()
            for name, problems in watched.items()
        },
        evaluate_key=str(watched),
    )


def solve(
    settings: Settings, model: PreTrainedModel, variant: Variant, problems: list[Problem]
) -> pd.DataFrame:
    """Free generation, a row for each problem. ``exact`` is whether every symbol was right."""
    symbols, rows = data.symbols(settings), []
    ids = {symbol: index for index, symbol in enumerate(symbols)}
    ends = ids[terse.END], ids[terse.EQUALS]  # the second ends the inverted variant's output
    for _, group in itertools.groupby(problems, lambda problem: _group(settings, problem)):
        examples = [(problem, data.write(problem, variant)) for problem in group]
        limit = max(len(example.completion) for _, example in examples) + SPARE_TOKENS
        prompts = [[ids[symbol] for symbol in example.prompt] for _, example in examples]
        completions = greedy(model, prompts, max_new_tokens=limit, stop_ids=ends)
        for (problem, example), tokens in zip(examples, completions, strict=True):
            written = [symbols[token] for token in tokens]
            correct = data.is_right(problem, written)
            rows.append(
                {
                    "variant": str(variant),
                    "length": data.length(problem),
                    "correct": correct,
                    "exact": correct and written == example.completion[: len(written)],
                    "prompt": " ".join(example.prompt),
                    "completion": " ".join(written),
                }
            )
    return pd.DataFrame(rows)


def add(record: Record, sums: list[Sum]) -> pd.DataFrame:
    """Let the model that a record of addition holds work some sums of the reader's."""
    settings = Settings(**record.settings)
    if (longest := max(map(data.length, sums))) >= settings.alphabet:
        raise PelicanError(
            f"This model has letters for {settings.alphabet - 1} digits, not {longest}."
        )
    return solve(settings, models.load(record.folder), settings.variants[0], list(sums))


def run(settings: Settings, out: Path | None = None) -> Record:
    """Train and test each variant. The record's folder keeps the first one's model."""
    problems, outcomes, histories, runs, testing = data.held_out_problems(settings), [], [], [], 0.0
    for variant in dict.fromkeys(settings.variants):
        runs.append(train(settings, variant))
        started = time.process_time()
        outcomes.append(solve(settings, runs[-1].model, variant, problems))
        testing += time.process_time() - started
        histories.append(runs[-1].history.assign(variant=str(variant)))
    record = save_record(
        settings,
        {"outcomes": pd.concat(outcomes), "history": pd.concat(histories)},
        fingerprint=data.fingerprint(settings),
        facts={
            "parameters": runs[0].model.num_parameters(),
            "cpu_seconds": testing + sum(h["cpu_seconds"].iloc[-1] for h in histories),
            "training_seconds": sum(h["seconds"].iloc[-1] for h in histories),
        },
        out=out,
    )
    shutil.copytree(runs[0].folder / "model", record.folder / "model", dirs_exist_ok=True)
    return record


def _group(settings: Settings, problem: Problem) -> int:
    """Problems that are written together have about the same length."""
    return data.length(problem) if settings.task == "addition" else data.length(problem) // 24
