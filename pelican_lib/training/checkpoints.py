"""All that a run needs to resume, in one safetensors file that is replaced whole."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.storage import atomic, plain, writing
from pelican_lib.training.learner import Learner

History = list[dict[str, float]]


def save_state(path: Path, learner: Learner, history: History) -> None:
    """Save the weights, the optimizers, the loss scale and the history so far."""
    tensors = {f"model/{name}": weight for name, weight in learner.model.named_parameters()}
    for number, optimizer in enumerate(learner.optimizers):
        for index, state in optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    notes = json.dumps({"history": history, "scaler": learner.scaler.state_dict()}, default=plain)
    with atomic(path) as scratch, writing(path, SafetensorError):
        on_cpu = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
        save_file(on_cpu, scratch, metadata={"notes": notes})
        if path.exists():
            discard(_previous(path))
            path.replace(_previous(path))
    discard(_previous(path))


def discard(path: Path) -> None:
    """Empty a file before deleting it: Google Drive keeps deleted files in its bin, at a cost."""
    if path.exists():
        with writing(path):
            path.write_bytes(b"")
            path.unlink()


def restore_state(path: Path, learner: Learner) -> History:
    """Put a saved state into the learner, and return its history: empty if there is no state."""
    path = path if path.exists() else _previous(path)  # it was killed between the two moves
    if not path.exists():
        return []
    try:
        with safe_open(path, framework="pt") as file:
            notes = json.loads(file.metadata()["notes"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise PelicanError(f"{path} is damaged. Delete it to start the run again.") from error
    for name, weight in learner.model.named_parameters():
        weight.data.copy_(tensors.pop(f"model/{name}"))
    states: list[dict[int, dict]] = [defaultdict(dict) for _ in learner.optimizers]
    for key, value in tensors.items():
        number, index, name = key.split("/")
        states[int(number)][int(index)][name] = value
    for optimizer, state in zip(learner.optimizers, states, strict=True):
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    if notes["scaler"]:  # empty unless the saving device used fp16
        learner.scaler.load_state_dict(notes["scaler"])
    return notes["history"]


def save_model(folder: Path, model: PreTrainedModel) -> None:
    """Save a model for ``from_pretrained``, unless an interrupted run already has."""
    if not folder.exists():
        with atomic(folder) as scratch, writing(folder, SafetensorError):
            model.save_pretrained(scratch)


def _previous(path: Path) -> Path:
    return path.with_suffix(".previous")
