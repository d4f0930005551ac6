"""The one training loop."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.progress import progress
from pelican_lib.training import cache, checkpoints, models
from pelican_lib.training.cache import TrainedModel
from pelican_lib.training.checkpoints import History
from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.forecast import Forecast
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings
from pelican_lib.training.stepping import steps_for

Evaluate = Callable[[PreTrainedModel], Mapping[str, float]]

# Below this product of weights and tokens, compiling takes longer than it saves.
WORTH_COMPILING = 8e11
WORTH_THE_KERNEL = 5e10


def train(
    settings: TrainingSettings,
    data: Sequences,
    validation: Sequences,
    *,
    vocabulary_size: int,
    context: int,
    seed: int,
    evaluate: Evaluate | None = None,
    evaluate_key: object = None,
    start_from: Path | None = None,
) -> TrainedModel:
    """Train a model, resume its run, or load it if it is finished.

    Args:
        settings: The model's size, its recipe and the schedule. A run with a recipe of your own
            that has no ``version`` starts anew.
        data: The sequences to learn from.
        validation: The sequences whose loss is measured every ``eval_every`` steps.
        vocabulary_size: One more than the largest token id.
        context: The most tokens that the model can read.
        seed: Draws the first weights, the order of the batches and dropout.
        evaluate: A function of the model. Its results become columns of the history.
        evaluate_key: Whatever decides the results of ``evaluate``, since a function can't be
            hashed. Without it, a run that has ``evaluate`` starts anew.
        start_from: A checkpoint whose weights take the place of the first ones.

    Returns:
        The ``model``, its ``folder``, and a ``history`` with a row for each evaluation.

    Raises:
        PelicanError: If the data don't fit the model, or training diverges.

    Example:
        >>> from pelican_lib.training import loop
        >>> from pelican_lib.training.data import Sequences
        >>> from pelican_lib.training.settings import TrainingSettings
        >>> data = Sequences.from_lists([[0, 1, 2, 3], [1, 2, 3, 0]])
        >>> settings = TrainingSettings(width=16, layers=1, steps=10, eval_every=5)
        >>> run = loop.train(settings, data, data, vocabulary_size=4, context=8, seed=0)
        >>> run.history["step"].tolist()
        [5, 10]
    """
    for sequences in (data, validation):
        sequences.check_fits(vocabulary_size, context)
    model = models.initial(settings, vocabulary_size, context, seed, start_from)
    learner = Learner(model, settings)
    _choose_kernel(learner, data)
    known = cache.recipe_key(learner) and (evaluate is None or evaluate_key is not None)
    if known:
        folder = cache.folder_for(
            learner,
            [data.fingerprint(), validation.fingerprint(), vocabulary_size, context, seed],
            [evaluate is not None, evaluate_key],
            start_from and (models.weights_folder(start_from) / "model.safetensors").read_bytes(),
        )
    else:
        folder = cache.new_folder()
    group, device = learner.group, learner.device
    with cache.locked(folder) if group.is_main_process else nullcontext():
        group.wait_for_everyone()
        history = None
        if not cache.is_finished(folder):
            with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
                until = partial(converged, patience=settings.patience)
                history = fit(
                    learner, data, validation, seed, evaluate, folder, until, resumable=bool(known)
                )
        learner.release()
        group.wait_for_everyone()
        if history is not None and group.is_main_process:
            cache.finish(folder, learner, history)
        group.wait_for_everyone()
    return cache.open_run(folder, model)


def fit(
    learner: Learner,
    data: Sequences,
    validation: Sequences,
    seed: int,
    evaluate: Evaluate | None,
    folder: Path,
    until: Callable[[History], bool],
    *,
    resumable: bool = True,
) -> History:
    """Take steps until the last or ``until``. Evaluate and save after every ``eval_every``."""
    settings, lengths = learner.settings, data.lengths
    history = checkpoints.restore_state(folder / cache.STATE, learner)
    counts = ("step", "examples", "tokens", "seconds", "cpu_seconds")
    done = {name: history[-1][name] if history else 0 for name in counts}
    step = int(done["step"])
    batches = shuffled_rows(len(data), settings.batch_size, seed, start=step)
    started = time.perf_counter(), time.process_time()

    steps = steps_for(learner, data, seed)
    _choose_kernel(learner, data)
    work_left = _work_in_a_step(learner, data) * (settings.steps - step)
    if settings.compile and learner.kernel is None and work_left > WORTH_COMPILING:
        steps.compile()
    forecast = Forecast(settings, step, learner.products)

    def tick() -> None:
        bar.update()
        if learner.group.is_main_process:
            forecast.tick()

    with closing(steps), progress(None, "Training", total=settings.steps, initial=step) as bar:
        while step < settings.steps and not until(history):
            count = min(settings.eval_every, settings.steps - step)
            rows = np.stack([next(batches) for _ in range(count)])
            losses = steps.take(rows, step, tick)
            for loss in losses:
                step += 1
                finite(loss, step, learner)

            done["tokens"] += int(lengths[rows].sum())
            done |= {"step": step, "examples": step * settings.batch_size}
            done["seconds"] += time.perf_counter() - started[0]
            done["cpu_seconds"] += time.process_time() - started[1]
            loss = finite(learner.mean_loss(validation), step, learner)
            history.append(done | {"train_loss": float(np.mean(losses)), "validation_loss": loss})
            bar.set_postfix(validation_loss=f"{loss:.3f}")
            if learner.group.is_main_process:
                if evaluate:
                    with learner.evaluating() as model:
                        history[-1] |= evaluate(model)
                if settings.keep_checkpoints:
                    checkpoints.save_model(folder / f"step-{step}", learner.model)
                if resumable:
                    checkpoints.save_state(folder / cache.STATE, learner, history)
            started = time.perf_counter(), time.process_time()
    return history


def converged(history: History, patience: int) -> bool:
    """Whether the last ``patience`` evaluations have all failed to lower the validation loss."""
    losses = [row["validation_loss"] for row in history]
    return 0 < patience < len(losses) and min(losses[-patience:]) >= min(losses[:-patience])


def finite(loss: float, step: int, learner: Learner) -> float:
    """The loss, unless training has diverged."""
    if not math.isfinite(loss):
        advice = "Lower 'learning_rate' or raise 'warmup_steps'"
        if learner.precision != "fp32":
            advice += f", or set 'precision' to fp32 in place of {learner.precision}"
        raise PelicanError(f"The loss is {loss} at step {step}: training has diverged. {advice}.")
    return loss


def _choose_kernel(learner: Learner, data: Sequences) -> None:
    """The whole run decides, so that a resumed one rounds as an unbroken one does."""
    work = _work_in_a_step(learner, data) * learner.settings.steps
    if learner.settings.compile and learner.kernel is None and work > WORTH_THE_KERNEL:
        learner.use_kernel(data)


def _work_in_a_step(learner: Learner, data: Sequences) -> float:
    return learner.settings.batch_size * data.lengths.mean() * learner.model.num_parameters()
