"""The one training loop, and the cache around it."""

import json
import math
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from filelock import FileLock
from tqdm import tqdm
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.hardware import describe
from pelican_lib.progress import progress
from pelican_lib.storage import atomic, digest, plain, runs_root
from pelican_lib.training import checkpoints, models
from pelican_lib.training.checkpoints import History
from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.learner import Learner, processes
from pelican_lib.training.settings import TrainingSettings

Evaluate = Callable[[PreTrainedModel], Mapping[str, float]]

# Below this product of weights and tokens, compiling takes longer than it saves.
WORTH_COMPILING = 8e11
TIMED_STEPS = 3
# These change how fast a run goes and nothing but the rounding, so a run can resume under others.
NOT_IN_KEY = {"device", "compile", "micro_batch_tokens"}


@dataclass(frozen=True)
class TrainedModel:
    """A finished run. ``history`` has a row for each evaluation; its times leave those out."""

    model: PreTrainedModel
    folder: Path
    history: pd.DataFrame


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

    A run's folder is named by its tokens, its settings and the source of this package.
    ``evaluate`` adds columns to the history. A function can't be hashed, so pass whatever decides
    its result as ``evaluate_key``.
    """
    for sequences in (data, validation):
        sequences.check_fits(vocabulary_size, context)
    key = digest(
        {name: getattr(settings, name) for name in set(TrainingSettings.model_fields) - NOT_IN_KEY},
        [data.fingerprint(), validation.fingerprint(), vocabulary_size, context, seed],
        [evaluate is not None, evaluate_key],
        start_from and (models.weights_folder(start_from) / "model.safetensors").read_bytes(),
        *(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))),
    )
    folder = runs_root() / "training" / key
    finished = folder / "history.json"
    group, device = processes(settings)
    # A second run aimed at this folder waits here, and then finds the work done.
    with FileLock(folder / ".lock") if group.is_main_process else nullcontext():
        group.wait_for_everyone()
        if not finished.exists():
            model = models.initial(settings, vocabulary_size, context, seed, start_from)
            with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
                until = partial(converged, patience=settings.patience)
                learner = Learner(model, settings)
                history = fit(learner, data, validation, seed, evaluate, folder, until)
            group.wait_for_everyone()
            if group.is_main_process:
                checkpoints.save_model(folder / "model", model)
                with atomic(finished) as scratch:
                    scratch.write_text(json.dumps(history, default=plain))
                (folder / "state.safetensors").unlink()
        group.wait_for_everyone()
    table = pd.DataFrame(json.loads(finished.read_text()))
    return TrainedModel(models.load(folder).to(device), folder, table)


def fit(
    learner: Learner,
    data: Sequences,
    validation: Sequences,
    seed: int,
    evaluate: Evaluate | None,
    folder: Path,
    until: Callable[[History], bool],
) -> History:
    """Take steps until the last or ``until``. Evaluate and save after every ``eval_every``."""
    settings, lengths = learner.settings, data.lengths
    history = checkpoints.restore_state(folder / "state.safetensors", learner)
    counts = ("step", "examples", "tokens", "seconds", "cpu_seconds")
    done = {name: history[-1][name] if history else 0 for name in counts}
    step = int(done["step"])
    batches = shuffled_rows(len(data), settings.batch_size, seed, start=step)
    started = time.perf_counter(), time.process_time()

    tokens_left = (settings.steps - step) * settings.batch_size * lengths.mean()
    if settings.compile and tokens_left * learner.model.num_parameters() > WORTH_COMPILING:
        learner.compile(data)

    laps = [time.perf_counter()]
    with progress(None, "Training", total=settings.steps, initial=step) as bar:
        while step < settings.steps and not until(history):
            losses = []
            for _ in range(min(settings.eval_every, settings.steps - step)):
                # Dropout is seeded by the step, so that a resumed run draws what this one would.
                dropout = np.random.default_rng([seed, step, learner.group.process_index, 1])
                torch.manual_seed(dropout.integers(2**63))
                rows = next(batches)
                losses.append(finite(learner.step(data, rows, step), step + 1, learner))
                done["tokens"] += int(lengths[rows].sum())
                step += 1
                bar.update()
                if len(laps) <= TIMED_STEPS and learner.group.is_main_process:
                    laps.append(time.perf_counter())
                    if len(laps) > TIMED_STEPS:  # the first steps also warm the device up
                        announce(settings, float(np.diff(laps).min()), step)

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
                checkpoints.save_state(folder / "state.safetensors", learner, history)
            started = time.perf_counter(), time.process_time()
    return history


def announce(settings: TrainingSettings, step_seconds: float, step: int) -> None:
    """Say how long a long run has to go."""
    minutes = step_seconds * (settings.steps - step) / 60
    if minutes >= 2:
        length = f"{minutes / 60:.0f} hours" if minutes > 180 else f"{minutes:.0f} minutes"
        hardware = describe(settings.device, settings.precision)
        tqdm.write(f"Training will take about {length} ({hardware}).", file=sys.stderr)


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
