"""All that a run needs to resume, in one safetensors file that is replaced whole.

Google Drive uploads a file some time after it is closed, and a lost connection can leave it missing
or cut short. So the state before the last is kept too.
"""

import json
import shutil
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from transformers import PreTrainedModel

from pelican_lib.files.storage import atomic, plain, writing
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
        if is_whole(path):
            _discard(_previous(path))
            path.replace(_previous(path))


def is_whole(path: Path) -> bool:
    """Whether a safetensors file is there, and as long as its header says."""
    try:
        with safe_open(path, framework="pt"):
            return True
    except (OSError, SafetensorError):
        return False


def discard_states(path: Path) -> None:
    """Delete the last state and the one before."""
    _discard(_previous(path))
    _discard(path)


def restore_state(path: Path, learner: Learner) -> History:
    """Put the last whole state into the learner, and return its history: empty if there is none."""
    whole = next(filter(is_whole, (path, _previous(path))), None)
    if whole is None:
        return []
    with safe_open(whole, framework="pt") as file:
        notes = json.loads(file.metadata()["notes"])
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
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
    """Save a model for ``from_pretrained``, in place of what an interrupted run left there."""
    with atomic(folder) as scratch, writing(folder, SafetensorError):
        model.save_pretrained(scratch)
        if folder.exists():
            shutil.rmtree(folder)


def _discard(path: Path) -> None:
    """Empty a file before deleting it: Google Drive keeps deleted files in its bin, at a cost."""
    if path.exists():
        with writing(path):
            path.write_bytes(b"")
            path.unlink(missing_ok=True)


def _previous(path: Path) -> Path:
    return path.with_suffix(".previous")
