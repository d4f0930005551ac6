"""The optimizer of the fast recipe's matrices."""

from collections import defaultdict
from collections.abc import Iterable

import torch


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

    # Under fp16, the loss scaler then sets `found_inf` and doesn't wait for the device to read it.
    _step_supports_amp_scaling = True

    def __init__(self, weights: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[weight.shape].append(weight)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})
        self.orthogonalise = orthogonalise

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        overflowed = getattr(self, "found_inf", None)
        for group in self.param_groups:
            weights, rate, momentum = group["params"], group["lr"], group["momentum"]
            gradients = torch.stack([weight.grad for weight in weights])
            if "average" not in (state := self.state[weights[0]]):
                state["average"] = torch.zeros_like(gradients)
            average = state["average"]
            if overflowed is not None:  # such a step changes nothing
                gradients, rate = average.where(overflowed > 0, gradients), rate * (overflowed == 0)
            average.lerp_(gradients, 1 - momentum)
            updates = self.orthogonalise(gradients.lerp_(average, momentum)).contiguous()
            scale = max(1, updates.shape[1] / updates.shape[2]) ** 0.5
            if group["weight_decay"]:
                torch._foreach_mul_(weights, 1 - rate * group["weight_decay"])
            torch._foreach_sub_(weights, updates.mul_(rate * scale).unbind())
