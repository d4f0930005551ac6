"""The two recipes' models. Both are transformers' own classes."""

from pathlib import Path

import torch
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    NanoChatConfig,
    PreTrainedModel,
)
from transformers.utils import logging

from pelican_lib.errors import PelicanError
from pelican_lib.storage import digest
from pelican_lib.training.settings import TrainingSettings

logging.disable_progress_bar()  # its bars would land in the rendered book

_NO_SPECIAL_TOKENS = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": None}


def untrained(
    settings: TrainingSettings, vocabulary_size: int, context: int, seed: int
) -> PreTrainedModel:
    """A model whose weights are all random. It is the control: a head of zeros would only tie."""
    if settings.recipe == "paper":
        config = GPT2Config(
            vocab_size=vocabulary_size,
            n_positions=context,
            n_embd=settings.width,
            n_layer=settings.layers,
            n_head=settings.heads,
            **_NO_SPECIAL_TOKENS,
        )
    else:
        config = NanoChatConfig(
            vocab_size=vocabulary_size,
            max_position_embeddings=context,
            hidden_size=settings.width,
            intermediate_size=4 * settings.width,
            num_hidden_layers=settings.layers,
            num_attention_heads=settings.heads,
            final_logit_softcapping=None,
            **_NO_SPECIAL_TOKENS,
        )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(config)
        if settings.recipe == "fast":
            for name, weight in model.named_parameters():
                torch.nn.init.normal_(weight, std=1 if "embed" in name else weight.shape[1] ** -0.5)
    return model.eval()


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
        try:
            model.load_state_dict(load(start_from).state_dict())
        except RuntimeError as error:
            raise PelicanError(
                f"The checkpoint in {start_from} has another recipe, size or vocabulary."
            ) from error
    elif settings.recipe == "fast":  # each block starts as the identity, the prediction as uniform
        for name, weight in model.named_parameters():
            if any(part in name for part in ("o_proj", "fc2", "lm_head")):
                torch.nn.init.zeros_(weight)
    return model


def fingerprint(model: PreTrainedModel) -> str:
    """A hash of a model's architecture and weights."""
    weights = (weight.detach().float().cpu().numpy() for weight in model.parameters())
    return digest(model.config.to_json_string(), *weights)


def blocks(model: PreTrainedModel) -> torch.nn.ModuleList:
    """The model's transformer blocks."""
    return next(part for part in model.modules() if isinstance(part, torch.nn.ModuleList))


def weights_folder(folder: Path | str) -> Path:
    """The folder that ``from_pretrained`` takes, given that folder or its run's."""
    for candidate in (Path(folder), Path(folder) / "model"):
        if (candidate / "config.json").is_file() and (candidate / "model.safetensors").is_file():
            return candidate
    raise PelicanError(f"{folder} holds no checkpoint: config.json and model.safetensors.")


def load(folder: Path | str, **options: object) -> PreTrainedModel:
    """A saved model, in fp32 and ready to evaluate. ``options`` go to ``from_pretrained``."""
    path = weights_folder(folder)
    try:
        return AutoModelForCausalLM.from_pretrained(
            path, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, **options
        ).eval()
    except Exception as error:  # transformers and safetensors have a type for each kind of damage
        raise PelicanError(f"Can't load the checkpoint in {path}: {error}") from error
