"""The two recipes' models. Both are transformers' own classes."""

from pathlib import Path

import torch
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    PreTrainedModel,
    SmolLM3Config,
)
from transformers.utils import logging

from pelican_lib.errors import PelicanError
from pelican_lib.training.settings import TrainingSettings

logging.disable_progress_bar()  # its bars would land in the rendered book

_NO_SPECIAL_TOKENS = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": None}


def fast_config(settings: TrainingSettings, vocabulary_size: int, context: int) -> SmolLM3Config:
    """A decoder whose layers take turns: one sees a few tokens back, and the next sees them all.

    To copy a label, a model must first learn to attach each token to those just before it. A
    local layer does that from the start, which removes most of the plateau before in-context
    learning. The global layers know no positions, so they find things by content at any distance.
    Without them, a model must build its answer up from neighbours, alike at every position.
    """
    local = [layer % 2 == 0 or not settings.global_layers for layer in range(settings.layers)]
    return SmolLM3Config(
        vocab_size=vocabulary_size,
        max_position_embeddings=context,
        hidden_size=settings.width,
        intermediate_size=2 * settings.width,
        num_hidden_layers=settings.layers,
        num_attention_heads=settings.heads,
        num_key_value_heads=settings.heads,
        layer_types=["sliding_attention" if near else "full_attention" for near in local],
        no_rope_layers=[int(near) for near in local],  # despite the name, 1 turns rotation on
        use_sliding_window=True,
        sliding_window=settings.window,
        rope_parameters={"rope_type": "default", "rope_theta": 100.0},
        tie_word_embeddings=False,
        **_NO_SPECIAL_TOKENS,
    )


def paper_config(settings: TrainingSettings, vocabulary_size: int, context: int) -> GPT2Config:
    """GPT-2 with all its defaults but the size."""
    return GPT2Config(
        vocab_size=vocabulary_size,
        n_positions=context,
        n_embd=settings.width,
        n_layer=settings.layers,
        n_head=settings.heads,
        **_NO_SPECIAL_TOKENS,
    )


def untrained(
    settings: TrainingSettings, vocabulary_size: int, context: int, seed: int
) -> PreTrainedModel:
    """A model whose weights are all random. It is the control: a head of zeros would only tie."""
    describe = fast_config if settings.recipe == "fast" else paper_config
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = AutoModelForCausalLM.from_config(describe(settings, vocabulary_size, context))
        if settings.recipe == "fast":
            for name, weight in model.named_parameters():
                if weight.ndim == 1:  # a norm's gain, which the next matrix can absorb
                    weight.requires_grad_(False)
                else:
                    spread = 1 if "embed" in name else weight.shape[1] ** -0.5
                    torch.nn.init.normal_(weight, std=spread)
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
            if any(part in name for part in ("o_proj", "down_proj", "lm_head")):
                torch.nn.init.zeros_(weight)
    return model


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
