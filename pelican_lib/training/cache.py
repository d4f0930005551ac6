"""A training run's folder: its name, its lock, and what a finished one holds."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from accelerate.utils import broadcast_object_list
from filelock import FileLock
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic, digest, plain, runs_root, writing
from pelican_lib.records import identity
from pelican_lib.records.provenance import provenance
from pelican_lib.settings import plugins
from pelican_lib.training import checkpoints, models, turns
from pelican_lib.training.checkpoints import History
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings

# These change a run's speed, its last bits and dropout's draws, so it can resume under others.
NOT_IN_KEY = {"device", "compile", "micro_batch_tokens"}
# These parts of the library only show results. An edit to any other part makes a new run.
_SHOWS_RESULTS = {"bench", "playground", "publishing", "reporting", "testbed", "exercises"}
_SHOWS_RESULTS |= {"cli.py", "claims.py", "figures.py", "ledger.py"}
STATE = "state.safetensors"
UPLOAD_SECONDS = 3600  # ample time for a finished model to reach a mounted drive


@dataclass(frozen=True)
class TrainedModel:
    """A finished run, as ``loop.train`` returns it.

    Attributes:
        model: The trained model, ready to evaluate.
        folder: The run's folder. ``from_pretrained`` opens its subfolder ``model``.
        history: A row for each evaluation. Its times leave the evaluations out.
        provenance: Where the model was trained, which need not be where it is tested.
    """

    model: PreTrainedModel
    folder: Path
    history: pd.DataFrame
    provenance: dict[str, Any] = field(default_factory=dict)


def recipe_key(learner: Learner) -> str | None:
    """What identifies the recipe. Nothing does for a researcher's own, unless it has a version."""
    name, recipe = learner.settings.recipe, learner.recipe
    if not plugins.is_own(name):
        return name
    kind = type(recipe)
    return None if recipe.version is None else f"{kind.__module__}:{kind.__name__} {recipe.version}"


def folder_for(learner: Learner, *inputs: object) -> Path:
    """It is named by the settings, the recipe, the precision in use and the library's source.

    ``inputs`` are whatever else decides the run, such as its tokens and its seed.
    """
    names, model = set(TrainingSettings.model_fields) - NOT_IN_KEY - {"recipe"}, learner.model
    key = digest(
        {name: getattr(learner.settings, name) for name in names},
        recipe_key(learner),
        learner.products,
        [type(model).__name__, [(name, w.shape) for name, w in model.named_parameters()]],
        identity.library(without=_SHOWS_RESULTS),
        *inputs,
    )
    return runs_root() / "training" / key


def new_folder() -> Path:
    """One that no other run will look in. The processes of one launch all get the same."""
    (key,) = broadcast_object_list([uuid.uuid4().hex[:16]])
    return runs_root() / "training" / key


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
    """Whether the run has ended, and all that it wrote then is there."""
    try:
        for name in ("history.json", "provenance.json", "model/config.json"):
            json.loads((folder / name).read_bytes())
    except (OSError, ValueError):
        return False
    return checkpoints.is_whole(folder / "model" / "model.safetensors")


def finish(folder: Path, learner: Learner, history: History) -> None:
    """Keep the model and its history, which comes last and marks the end."""
    checkpoints.save_model(folder / "model", learner.model)
    where = provenance() | {"precision": learner.products, "runs_at_once": turns.company()}
    for name, content in {"provenance": where, "history": history}.items():
        with atomic(folder / f"{name}.json") as scratch:
            scratch.write_text(json.dumps(content, default=plain))
    _discard_old_states(folder.parent)


def _discard_old_states(root: Path) -> None:
    """A finished run keeps its states for a while, since its model may not be uploaded yet."""
    for state in root.glob(f"*/{STATE}"):
        with suppress(OSError, PelicanError):  # that run is unfinished, or another user's
            age = time.time() - state.with_name("history.json").stat().st_mtime
            if age > UPLOAD_SECONDS and is_finished(state.parent):
                checkpoints.discard_states(state)


def open_run(folder: Path, model: PreTrainedModel) -> TrainedModel:
    """A finished run. Its weights go into ``model``, which may be of a researcher's own class."""
    history, where = (
        json.loads((folder / f"{name}.json").read_text()) for name in ("history", "provenance")
    )
    models.load_into(model, folder)
    return TrainedModel(model.eval(), folder, pd.DataFrame(history), where)
