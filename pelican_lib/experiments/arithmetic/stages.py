"""Write the corpora, train a model on each, and test them all on the same problems."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from transformers import PreTrainedModel

from pelican_lib.arithmetic import corpora
from pelican_lib.arithmetic.equations import OPERATORS, Expression
from pelican_lib.arithmetic.problems import Problems, draw_problems
from pelican_lib.experiments import packaging
from pelican_lib.experiments.arithmetic.settings import Arm, Settings
from pelican_lib.files.storage import digest
from pelican_lib.inference.tokens import log_probabilities
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.training import loop
from pelican_lib.training.cache import TrainedModel
from pelican_lib.training.data import Sequences
from pelican_lib.training.trial import Sample

CURVE_PROBLEMS = 500  # of each kind, for a point of a learning curve


def make_problems(settings: Settings) -> Problems:
    """The expressions of training, validation and both tests."""
    return draw_problems(settings, settings.seed)


def write(settings: Settings, expressions: list[Expression], arm: Arm) -> list[str]:
    """The text that an arm reads."""
    corpus = "single-step" if arm == "equal-tokens" else arm
    return corpora.write_corpus(corpus, expressions, settings, settings.seed)


def tokenise(settings: Settings, texts: list[str]) -> Sequences:
    """The texts as tokens, with the mask that the objective asks for."""
    data = Sequences.from_lists(corpora.encode(texts, settings.modulus))
    return replace(data, mask=corpora.loss_mask(data.tokens, settings.modulus, settings.objective))


def context(settings: Settings) -> int:
    """The longest text has every step apart."""
    return 6 * (settings.numbers - 1)


def sample(settings: Settings) -> Sample:
    """This run with a few multi-step examples, for ``pelican check``."""
    few = make_problems(settings.replace(examples=500, test_examples=2)).training
    data = tokenise(settings, write(settings, few, "multi-step"))
    size = len(corpora.vocabulary(settings.modulus))
    return Sample(settings, data, size, context(settings), len(settings.arms))


def predict(model: PreTrainedModel, expressions: Sequence[Expression], modulus: int) -> np.ndarray:
    """The likeliest token after each ``expression =``. Those below the modulus are numbers."""
    prompts = corpora.encode((f"{expression} =" for expression in expressions), modulus)
    return np.concatenate(log_probabilities(model, prompts, [[-1]] * len(prompts))).argmax(axis=1)


def train(settings: Settings, problems: Problems, arm: Arm) -> TrainedModel:
    """Train one arm. All arms share the objective, the architecture and the schedule."""
    data = tokenise(settings, write(settings, problems.training, arm))
    if arm == "equal-tokens":
        longer = tokenise(settings, write(settings, problems.training, "multi-step"))
        scale = longer.lengths.mean() / data.lengths.mean()
        settings = settings.replace(steps=round(settings.steps * scale))
    shuffled = np.random.default_rng(0).permutation(len(problems.unseen))
    curves = {
        "seen": problems.validation[:CURVE_PROBLEMS],
        "unseen": [problems.unseen[index] for index in shuffled[:CURVE_PROBLEMS]],
    }

    def accuracies(model: PreTrainedModel) -> dict[str, float]:
        answers = {name: [e.value(settings.modulus) for e in part] for name, part in curves.items()}
        return {
            name: float(np.mean(predict(model, part, settings.modulus) == answers[name]))
            for name, part in curves.items()
        }

    return loop.train(
        settings,
        data,
        tokenise(settings, write(settings, problems.validation, arm)),
        vocabulary_size=len(corpora.vocabulary(settings.modulus)),
        context=context(settings),
        seed=settings.seed,
        evaluate=accuracies,
        evaluate_key=[[str(e) for e in part] for part in curves.values()],
    )


def evaluate(
    settings: Settings, problems: Problems, runs: Mapping[Arm, TrainedModel]
) -> pd.DataFrame:
    """A row for each test problem, with each arm's answer in a column of its name."""
    tests, training = problems.seen + problems.unseen, set(problems.training)
    return pd.DataFrame(
        {
            "test": ["seen"] * len(problems.seen) + ["unseen"] * len(problems.unseen),
            "expression": [str(expression) for expression in tests],
            "in_training": [expression in training for expression in tests],
            "answer": [expression.value(settings.modulus) for expression in tests],
        }
        | {arm: predict(run.model, tests, settings.modulus) for arm, run in runs.items()}
    )


def fingerprint(settings: Settings, problems: Problems) -> str:
    """A hash of every arm's text and of the tests."""
    texts = [write(settings, problems.training, arm) for arm in settings.arms]
    return digest(texts, [str(expression) for expression in problems.seen + problems.unseen])


def record(
    settings: Settings,
    problems: Problems,
    runs: Mapping[Arm, TrainedModel],
    outcomes: pd.DataFrame,
    out: Path | None = None,
) -> Record:
    """Keep the outcomes, the learning curves, and the count of each pair in each corpus."""
    cells = pd.MultiIndex.from_product(
        [list(OPERATORS), range(settings.modulus), range(settings.modulus)],
        names=["operator", "left", "right"],
    )
    counts = {
        arm: corpora.pair_counts(write(settings, problems.training, arm), settings.modulus).ravel()
        for arm in runs
    }
    tables = {
        "outcomes": outcomes,
        "history": pd.concat(run.history.assign(arm=arm) for arm, run in runs.items()),
        "pairs": pd.DataFrame(counts, index=cells).reset_index(),
    }
    facts = {
        "checkpoints": {arm: run.folder.name for arm, run in runs.items()},
        **packaging.facts(next(iter(runs.values()))),
    } | {
        clock: sum(run.history[clock].iloc[-1] for run in runs.values())
        for clock in ("seconds", "cpu_seconds")
    }
    mark, usual = fingerprint(settings, problems), problems == make_problems(settings)
    own = {} if usual else {"problems": mark}
    words, example = [*corpora.vocabulary(settings.modulus)], f"{problems.seen[0]} ="
    about = f"It works out expressions modulo {settings.modulus}, and read {{}} data."
    models = {
        arm: packaging.writer(run, words, about.format(arm), example) for arm, run in runs.items()
    }
    return save_record(
        settings, tables, fingerprint=mark, facts=facts, out=out, own=own, models=models
    )


def run(settings: Settings, out: Path | None = None) -> Record:
    """All the stages in turn."""
    problems = make_problems(settings)
    runs = {arm: train(settings, problems, arm) for arm in settings.arms}
    return record(settings, problems, runs, evaluate(settings, problems, runs), out)
