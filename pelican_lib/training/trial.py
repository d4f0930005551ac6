"""A few steps of training, kept nowhere: do they agree with the CPU's, and how fast are they?"""

import time
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from pelican_lib.training import models
from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings
from pelican_lib.training.stepping import WARM_UP, steps_for


class Sample(NamedTuple):
    """A run in little: its settings, a few of its sequences, and how many such models it trains."""

    settings: TrainingSettings
    data: Sequences
    vocabulary_size: int
    context: int
    models: int = 1


class Trial(NamedTuple):
    """The loss of each step, and then each token's probability all along the first sequence."""

    losses: np.ndarray
    outputs: np.ndarray


def learn(sample: Sample, steps: int, **changes: object) -> Trial:
    """Train for some steps, with some settings changed."""
    learner, rows = _start(sample, steps, warmup_steps=2, **changes)
    with closing(steps_for(learner, sample.data, seed=0)) as stepper:
        losses = stepper.take(rows, 0, lambda: None)
    first = torch.tensor(sample.data.tokens[: sample.data.offsets[1]], device=learner.device)
    with learner.evaluating() as model:
        outputs = model(first.long()[None]).logits[0].softmax(-1)
    return Trial(np.array(losses), outputs.cpu().numpy())


def tokens_a_second(sample: Sample, on_gpu: bool) -> float:
    """The speed without compiling. A CPU is timed on a part of a large batch."""
    lengths, size = sample.data.lengths, sample.settings.batch_size
    large = sample.settings.width > 256
    if not on_gpu:
        size = min(size, int((512 if large else 2048) // lengths.mean()) + 1)
    warm, timed = (WARM_UP + 1, 5) if on_gpu else (1, 1 if large else 5)
    learner, rows = _start(sample, warm + timed, batch_size=size)
    with closing(steps_for(learner, sample.data, seed=0)) as stepper:
        stepper.take(rows[:warm], 0, lambda: None)
        started = time.perf_counter()
        stepper.take(rows[warm:], warm, lambda: None)
        return lengths[rows[warm:]].sum() / (time.perf_counter() - started)


def _start(sample: Sample, steps: int, **changes: object) -> tuple[Learner, np.ndarray]:
    settings = sample.settings.replace(steps=steps, eval_every=steps, **changes)
    model = models.initial(settings, sample.vocabulary_size, sample.context, seed=0)
    rows = islice(shuffled_rows(len(sample.data), settings.batch_size, seed=0), steps)
    return Learner(model, settings), np.stack(list(rows))
