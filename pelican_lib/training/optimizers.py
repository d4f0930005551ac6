"""A recipe's optimizers, and the schedule of their rates."""

import torch
from transformers import PreTrainedModel

from pelican_lib.training.recipes import recipe_of
from pelican_lib.training.settings import TrainingSettings


def make_optimizers(
    model: PreTrainedModel, settings: TrainingSettings
) -> list[torch.optim.Optimizer]:
    """The recipe's optimizers. Each group remembers its first rate, which is its peak."""
    optimizers = recipe_of(settings).optimizers(model, settings)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["peak_lr"] = group["lr"]
    return optimizers


def rate_share(step: int, settings: TrainingSettings) -> float:
    """The share of the peak rate at a step, counted from 0: up, level, then down towards 0."""
    rising = (step + 1) / max(settings.warmup_steps, 1)
    falling = (settings.steps - step) / max(settings.decay_share * settings.steps, 1)
    return min(1.0, rising, falling)
