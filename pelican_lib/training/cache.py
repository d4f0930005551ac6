"""A training run's folder: its name, its lock, and what a finished one holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from transformers import PreTrainedModel

from pelican_lib import plugins
from pelican_lib.errors import PelicanError
from pelican_lib.provenance import provenance
from pelican_lib.storage import atomic, digest, plain, runs_root, writing
from pelican_lib.training import checkpoints, models, turns
from pelican_lib.training.checkpoints import History
from pelican_lib.training.learner import Learner
from pelican_lib.training.recipes import recipe_of
from pelican_lib.training.settings import TrainingSettings

# These change a run's speed, its rounding and dropout's draws, so it can resume under others.
NOT_IN_KEY = {"device", "compile", "micro_batch_tokens"}


@dataclass(frozen=True)
class TrainedModel:
    """A finished run. ``history`` has a row for each evaluation; its times leave those out.

    ``provenance`` tells where it was trained, which need not be where it is tested.
    """

    model: PreTrainedModel
    folder: Path
    history: pd.DataFrame
    provenance: dict[str, Any] = field(default_factory=dict)


def folder_for(settings: TrainingSettings, model: PreTrainedModel, *inputs: object) -> Path:
    """It is named by the settings, the recipe's code, the architecture and this package's source.

    ``inputs`` are whatever else decides the run, such as its tokens and its seed.
    """
    key = digest(
        {name: getattr(settings, name) for name in set(TrainingSettings.model_fields) - NOT_IN_KEY},
        plugins.fingerprint(recipe_of(settings)),
        [type(model).__name__, [(name, w.shape) for name, w in model.named_parameters()]],
        *inputs,
        *(
            path.read_bytes()
            for path in sorted(Path(__file__).parent.rglob("*"))
            if _is_source(path)
        ),
    )
    return runs_root() / "training" / key


def _is_source(path: Path) -> bool:
    return path.suffix in (".py", ".cpp", ".hpp")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A second run aimed at this folder waits here, and then finds the work done."""
    lock = FileLock(folder / ".lock")
    with writing(folder), turns.waiting():
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_finished(folder: Path) -> bool:
    """Whether the run has ended."""
    return (folder / "history.json").exists()


def finish(folder: Path, learner: Learner, history: History) -> None:
    """Keep the model and its history, which comes last and marks the end."""
    checkpoints.save_model(folder / "model", learner.model)
    where = provenance() | {"precision": learner.products, "runs_at_once": turns.company()}
    for name, content in {"provenance": where, "history": history}.items():
        with atomic(folder / f"{name}.json") as scratch:
            scratch.write_text(json.dumps(content, default=plain))
    checkpoints.discard(folder / "state.safetensors")


def open_run(folder: Path, model: PreTrainedModel) -> TrainedModel:
    """A finished run. Its weights go into ``model``, which may be of a researcher's own class."""
    try:
        history, where = (
            json.loads((folder / f"{name}.json").read_text()) for name in ("history", "provenance")
        )
    except (OSError, ValueError) as error:
        raise PelicanError(f"The run in {folder} is damaged. Delete it to train again.") from error
    models.load_into(model, folder)
    return TrainedModel(model.eval(), folder, pd.DataFrame(history), where)
