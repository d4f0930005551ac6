"""Train a model for each variant, let it write the answers to long problems, and record them."""

import itertools
import time
from pathlib import Path
from typing import Any

import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.experiments import packaging
from pelican_lib.experiments.markup.trained import data
from pelican_lib.experiments.markup.trained.courses import LOSS_BATCHES, Course, course_for
from pelican_lib.experiments.markup.trained.settings import Settings
from pelican_lib.inference.engine import Model
from pelican_lib.inference.tokens import greedy
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.records.writing import ModelWriter, save_record
from pelican_lib.settings import plugins
from pelican_lib.training import loop
from pelican_lib.training.data import Sequences
from pelican_lib.training.trial import Sample

CONTEXT = 2048  # room for a sum of 100 digits
SPARE_TOKENS = 8


def sequences(course: Course, variant: Variant, stream: str, count: int) -> Sequences:
    """The first examples of a stream, as tokens."""
    ids = {symbol: index for index, symbol in enumerate(course.symbols)}
    rows, masks = [], []
    for example in itertools.islice(course.examples(variant, stream), count):
        rows.append([ids[symbol] for symbol in (*example.prompt, *example.completion)])
        masks.append(example.taught)
    return Sequences.from_lists(rows, masks)


def context(settings: Settings) -> int:
    """The model's window."""
    return CONTEXT


def sample(settings: Settings) -> Sample:
    """This run with a few examples, for ``pelican check``."""
    course = course_for(settings)
    few = sequences(course, settings.variants[0], "training", 200)
    return Sample(settings, few, len(course.symbols), CONTEXT, len(settings.variants))


def train(settings: Settings, variant: Variant, course: Course | None = None) -> loop.TrainedModel:
    """Train one variant's model on short problems, or load it if that is done."""
    course = course or course_for(settings)
    size, watched = course.batch_size(variant), course.validation()

    def accuracies(model: PreTrainedModel) -> dict[str, float]:
        return {
            name: solve(settings, model, variant, problems, course)["correct"].mean()
            for name, problems in watched.items()
        }

    texts = [str(course.write(p, variant)) for part in watched.values() for p in part]
    # Without markup a model must reckon places from blurred attention, which noise would spoil.
    noise = settings.attention_noise * variant.markup
    return loop.train(
        settings.replace(batch_size=size, attention_noise=noise),
        sequences(course, variant, "training", course.training_count(variant)),
        sequences(course, variant, "loss", LOSS_BATCHES * size),
        vocabulary_size=len(course.symbols),
        context=CONTEXT,
        seed=settings.seed,
        evaluate=accuracies,
        evaluate_key=None if plugins.is_own(settings.task) else texts,  # its own code judges
    )


def solve(
    settings: Settings,
    model: Model,
    variant: Variant,
    problems: list[Any],
    course: Course | None = None,
) -> pd.DataFrame:
    """Free generation, a row for each problem. ``exact`` is whether every symbol was right."""
    course, rows = course or course_for(settings), []
    ids = {symbol: index for index, symbol in enumerate(course.symbols)}
    ends = [ids[symbol] for symbol in course.ends]
    span = 24 if settings.task == "scan" else 1  # the lengths that are written together
    for _, group in itertools.groupby(problems, lambda problem: course.length(problem) // span):
        examples = [(problem, course.write(problem, variant)) for problem in group]
        limit = max(len(example.completion) for _, example in examples) + SPARE_TOKENS
        prompts = [[ids[symbol] for symbol in example.prompt] for _, example in examples]
        completions = greedy(model, prompts, max_new_tokens=limit, stop_ids=ends)
        for (problem, example), tokens in zip(examples, completions, strict=True):
            written = [course.symbols[token] for token in tokens]
            correct = course.is_right(problem, written)
            rows.append(
                {
                    "variant": str(variant),
                    "length": course.length(problem),
                    "correct": correct,
                    "exact": correct and written == example.completion[: len(written)],
                    "prompt": " ".join(example.prompt),
                    "completion": " ".join(written),
                }
            )
    return pd.DataFrame(rows)


def run(settings: Settings, out: Path | None = None) -> Record:
    """Train and test each variant. The record's folder keeps their models."""
    course, outcomes, stress, runs, testing = course_for(settings), [], [], {}, 0.0
    hard = data.hard_sums(settings) if settings.task == "addition" else {}
    for variant in dict.fromkeys(settings.variants):
        runs[variant] = train(settings, variant, course)
        started = time.process_time()
        outcomes.append(solve(settings, runs[variant].model, variant, course.test(), course))
        for kind, sums in hard.items():
            stress.append(solve(settings, runs[variant].model, variant, sums).assign(kind=kind))
        testing += time.process_time() - started
    histories = [each.history.assign(variant=str(variant)) for variant, each in runs.items()]
    tables = {"outcomes": outcomes, "history": histories, "hard": stress}
    return save_record(
        settings,
        {name: pd.concat(parts) for name, parts in tables.items() if parts},
        fingerprint=course.fingerprint(),
        facts={
            **packaging.facts(runs[settings.variants[0]]),
            "symbols": course.symbols,
            "cpu_seconds": testing + sum(h["cpu_seconds"].iloc[-1] for h in histories),
            "training_seconds": sum(h["seconds"].iloc[-1] for h in histories),
        },
        out=out,
        models={variant: _writer(each, variant, course) for variant, each in runs.items()},
    )


def _writer(run: loop.TrainedModel, variant: Variant, course: Course) -> ModelWriter:
    about = f"It learnt {course.settings.task} from short examples, with {variant.label}."
    example = " ".join(course.write(course.test()[0], variant).prompt)
    return packaging.writer(run, course.symbols, about, example, ends=course.ends)
