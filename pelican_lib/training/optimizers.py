"""The two recipes' optimizers, and their schedule."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from transformers import PreTrainedModel

from pelican_lib.training.models import blocks
from pelican_lib.training.settings import TrainingSettings


def orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Push every singular value of each matrix towards 1, by five Newton-Schulz steps.

    The coefficients are Keller Jordan's.
    """
    tall = matrices.shape[-2] > matrices.shape[-1]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(-2, -1), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """``torch.optim.Muon``'s update, in fp32 and on all matrices of one shape at once.

    torch's own always works in bf16, which a T4 and most CPUs only emulate. There its step takes
    longer than a small model's forward and backward passes together.
    """

    def __init__(self, weights: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[weight.shape].append(weight)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights, rate, momentum = group["params"], group["lr"], group["momentum"]
            gradients = torch.stack([weight.grad for weight in weights])
            average = self.state[weights[0]].setdefault("average", torch.zeros_like(gradients))
            average.lerp_(gradients, 1 - momentum)
            updates = orthogonalise(gradients.lerp_(average, momentum))
            scale = max(1, updates.shape[1] / updates.shape[2]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - rate * group["weight_decay"]).sub_(update, alpha=rate * scale)


def make_optimizers(
    model: PreTrainedModel, settings: TrainingSettings
) -> list[torch.optim.Optimizer]:
    """AdamW for the paper's recipe. For the fast one, Muon on the blocks and AdamW on the rest."""
    matrices = [weight for weight in blocks(model).parameters() if weight.ndim == 2]
    optimizers: list[torch.optim.Optimizer]
    groups: list[dict[str, Any]]
    if settings.recipe == "paper":
        rest = [weight for weight in model.parameters() if all(weight is not m for m in matrices)]
        groups = [{"params": matrices, "weight_decay": settings.weight_decay}, {"params": rest}]
        rate = settings.learning_rate or 5e-5
        optimizers = [torch.optim.AdamW(groups, rate, weight_decay=0, fused=True)]
    else:
        rate = settings.learning_rate or 0.01
        groups = [
            {"params": [model.get_input_embeddings().weight], "lr": 5 * rate},
            {"params": [model.get_output_embeddings().weight], "lr": 0.4 * rate},
        ]
        optimizers = [
            Muon(matrices, rate, settings.weight_decay),
            torch.optim.AdamW(groups, betas=(0.8, 0.95), weight_decay=0, fused=True),
        ]
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["peak_lr"] = group["lr"]
    return optimizers


def rate_share(step: int, settings: TrainingSettings) -> float:
    """The share of the peak rate at a step, counted from 0: up, level, then down towards 0."""
    rising = (step + 1) / max(settings.warmup_steps, 1)
    falling = (settings.steps - step) / max(settings.decay_share * settings.steps, 1)
    return min(1.0, rising, falling)
