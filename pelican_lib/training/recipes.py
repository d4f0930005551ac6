"""A recipe builds, initialises and optimises a model. Two are ours; subclass for your own."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    GPT2Config,
    PreTrainedConfig,
    PreTrainedModel,
    SmolLM3Config,
)

from pelican_lib.settings import plugins
from pelican_lib.training import attention
from pelican_lib.training.muon import Muon
from pelican_lib.training.settings import TrainingSettings

_NO_SPECIAL_TOKENS = {"bos_token_id": None, "eos_token_id": None, "pad_token_id": None}


class Recipe(ABC):
    """Any causal model of transformers, trained with AdamW. Only ``config`` has to be written.

    Give your subclass as the setting ``recipe``.

    Example:
        >>> import pelican_lib as pelican
        >>> from transformers import LlamaConfig
        >>> from pelican_lib.training.recipes import Recipe
        >>> class Llama(Recipe):
        ...     def config(self, settings, vocabulary_size, context):
        ...         return LlamaConfig(
        ...             vocab_size=vocabulary_size,
        ...             max_position_embeddings=context,
        ...             hidden_size=settings.width,
        ...             intermediate_size=2 * settings.width,
        ...             num_hidden_layers=settings.layers,
        ...             num_attention_heads=settings.heads,
        ...         )
        >>> record = pelican.run("arithmetic", profile="smoke", arms="multi-step", recipe=Llama)
        >>> type(pelican.load(record.folder).network).__name__
        'LlamaForCausalLM'
    """

    learning_rate: float = 1e-3
    """The peak rate, unless the settings give one."""
    clip: float | None = 1.0
    """The largest norm of the gradient."""
    attention: str | None = None
    """A registered attention function to train with, in place of the model's own."""
    capturable: bool = False
    """Whether a step never reads a value back from a GPU, so that it can be a CUDA graph."""
    version: str | None = None
    """Your promise to change this text whenever the recipe, or anything that it reads, changes.

    With it, a finished run is reused and an interrupted one resumes. Without it, each starts anew.
    """

    def __init_subclass__(cls) -> None:
        """A subclass may change anything, so it doesn't inherit its parent's promises."""
        cls.capturable = vars(cls).get("capturable", False)
        cls.version = vars(cls).get("version")

    @abstractmethod
    def config(
        self, settings: TrainingSettings, vocabulary_size: int, context: int
    ) -> PreTrainedConfig:
        """The architecture.

        Args:
            settings: The run's settings, with its ``width``, ``layers`` and ``heads``.
            vocabulary_size: The count of token ids.
            context: The most tokens that the model must read.

        Returns:
            The configuration of a causal language model.
        """

    def build(
        self, settings: TrainingSettings, vocabulary_size: int, context: int
    ) -> PreTrainedModel:
        """Make the model. torch has been seeded.

        Args:
            settings: The run's settings.
            vocabulary_size: The count of token ids.
            context: The most tokens that the model must read.

        Returns:
            A model whose weights are all random. It also serves as the untrained baseline.
        """
        return AutoModelForCausalLM.from_config(self.config(settings, vocabulary_size, context))

    def initialise(self, model: PreTrainedModel) -> None:  # noqa: B027
        """Turn the random model into the one that training starts from.

        Args:
            model: What ``build`` gave. Change its weights in place.
        """

    def optimizers(
        self, model: PreTrainedModel, settings: TrainingSettings
    ) -> list[torch.optim.Optimizer]:
        """Make the optimizers.

        Args:
            model: The model, on its device.
            settings: The run's settings, with its ``learning_rate`` and ``weight_decay``.

        Returns:
            The optimizers, at their peak rates. The loop applies the learning-rate schedule.
        """
        decayed = matrices(model)
        rest = [weight for weight in model.parameters() if all(weight is not m for m in decayed)]
        groups: list[dict[str, Any]] = [
            {"params": decayed, "weight_decay": settings.weight_decay},
            {"params": rest},
        ]
        rate = settings.learning_rate or self.learning_rate
        return [torch.optim.AdamW(groups, rate, weight_decay=0, fused=True)]


class Paper(Recipe):
    """GPT-2 with all its defaults but the size, and the defaults of transformers' Trainer."""

    learning_rate = 5e-5
    attention = attention.NAME
    capturable = True

    def config(self, settings: TrainingSettings, vocabulary_size: int, context: int) -> GPT2Config:
        return GPT2Config(
            vocab_size=vocabulary_size,
            n_positions=context,
            n_embd=settings.width,
            n_layer=settings.layers,
            n_head=settings.heads,
            **_NO_SPECIAL_TOKENS,
        )


class Fast(Recipe):
    """A decoder whose layers take turns: one sees a few tokens back, and the next sees them all.

    To copy a label, a model must first learn to attach each token to those just before it. A
    local layer does that from the start, which removes most of the plateau before in-context
    learning. The global layers know no positions, so they find things by content at any distance.
    Without them, a model must build its answer up from neighbours, alike at every position.
    """

    learning_rate = 0.01
    clip = None  # Muon's steps have a fixed size anyway
    attention = attention.NAME
    capturable = True

    def config(
        self, settings: TrainingSettings, vocabulary_size: int, context: int
    ) -> SmolLM3Config:
        local = [layer % 2 == 0 or not settings.global_layers for layer in range(settings.layers)]
        config = SmolLM3Config(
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
        if settings.attention_noise:
            config.attention_noise = settings.attention_noise
        return config

    def build(
        self, settings: TrainingSettings, vocabulary_size: int, context: int
    ) -> PreTrainedModel:
        model = super().build(settings, vocabulary_size, context)
        for name, weight in model.named_parameters():
            if weight.ndim == 1:  # a norm's gain, which the next matrix can absorb
                weight.requires_grad_(False)
            else:
                spread = 1 if "embed" in name else weight.shape[1] ** -0.5
                torch.nn.init.normal_(weight, std=spread)
        return model

    def initialise(self, model: PreTrainedModel) -> None:
        """Each block starts as the identity, and the prediction as uniform."""
        for name, weight in model.named_parameters():
            if any(part in name for part in ("o_proj", "down_proj", "lm_head")):
                torch.nn.init.zeros_(weight)

    def optimizers(
        self, model: PreTrainedModel, settings: TrainingSettings
    ) -> list[torch.optim.Optimizer]:
        """Muon on the blocks, and AdamW on the embedding and the output layer."""
        rate = settings.learning_rate or self.learning_rate
        groups: list[dict[str, Any]] = [
            {"params": [model.get_input_embeddings().weight], "lr": 5 * rate},
            {"params": [model.get_output_embeddings().weight], "lr": 0.4 * rate},
        ]
        return [
            Muon(matrices(model), rate, settings.weight_decay),
            torch.optim.AdamW(groups, betas=(0.8, 0.95), weight_decay=0, fused=True),
        ]


RECIPES = {"fast": Fast, "paper": Paper}


def recipe_of(settings: TrainingSettings) -> Recipe:
    """The recipe that the settings name."""
    return plugins.resolve(settings.recipe, RECIPES, Recipe)


def blocks(model: PreTrainedModel) -> torch.nn.ModuleList:
    """The model's transformer blocks."""
    lists = (part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
    return next(lists, torch.nn.ModuleList())


def matrices(model: PreTrainedModel) -> list[torch.nn.Parameter]:
    """The matrices of the blocks."""
    return [weight for weight in blocks(model).parameters() if weight.ndim == 2]
