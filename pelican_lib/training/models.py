"""Make a recipe's model, and load a saved one."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.utils import logging

from pelican_lib.errors import PelicanError
from pelican_lib.training.recipes import recipe_of
from pelican_lib.training.settings import TrainingSettings

logging.disable_progress_bar()  # its bars would land in the rendered book


def untrained(
    settings: TrainingSettings, vocabulary_size: int, context: int, seed: int
) -> PreTrainedModel:
    """A model whose weights are all random. It is the control: a head of zeros would only tie."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return recipe_of(settings).build(settings, vocabulary_size, context).eval()


def initial(
    settings: TrainingSettings,
    vocabulary_size: int,
    context: int,
    seed: int,
    start_from: Path | None = None,
) -> PreTrainedModel:
    """The model at step 0: a checkpoint's weights, or else the recipe's starting point."""
    model = untrained(settings, vocabulary_size, context, seed)
    if start_from is not None:
        load_into(model, start_from)
        return model
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed + 2**32)
        recipe_of(settings).initialise(model)
    return model


def load_into(model: PreTrainedModel, folder: Path | str) -> None:
    """Give a model the weights of a checkpoint."""
    path = weights_folder(folder) / "model.safetensors"
    try:
        load_model(model, path)
    except SafetensorError as error:
        raise PelicanError(f"Can't load the checkpoint {path}: {error}") from error
    except RuntimeError:  # transformers saves some architectures under older names
        try:
            model.load_state_dict(load(folder).state_dict())
        except RuntimeError as error:
            raise PelicanError(
                f"The checkpoint in {folder} has another recipe, size or vocabulary."
            ) from error


def weights_folder(folder: Path | str) -> Path:
    """The folder that ``from_pretrained`` takes, given that folder or its run's."""
    for candidate in (Path(folder), Path(folder) / "model"):
        if (candidate / "config.json").is_file() and (candidate / "model.safetensors").is_file():
            return candidate
    raise PelicanError(f"{folder} holds no checkpoint: config.json and model.safetensors.")


def load(folder: Path | str, **options: object) -> PreTrainedModel:
    """A saved model, in fp32 and ready to evaluate. ``options`` go to ``from_pretrained``."""
    path = weights_folder(folder).resolve()
    try:
        model = AutoModelForCausalLM.from_pretrained(
            path, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, **options
        )
    except Exception as error:  # transformers and safetensors have a type for each kind of damage
        raise PelicanError(f"Can't load the checkpoint in {path}: {error}") from error
    for weight in model.parameters():  # else it maps its file, which Windows then can't replace
        weight.data = weight.data.clone()
    return model.eval()
