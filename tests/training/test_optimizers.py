import pytest
import torch

from pelican_lib.training.muon import Muon
from pelican_lib.training.optimizers import rate_share
from pelican_lib.training.settings import TrainingSettings


def test_our_muon_follows_torch_s():
    generator = torch.Generator().manual_seed(0)
    shapes = [(8, 8), (8, 8), (32, 8), (8, 32)]
    start = [torch.randn(shape, generator=generator) for shape in shapes]
    ours, theirs = ([w.clone().requires_grad_() for w in start] for _ in range(2))
    optimizers = Muon(ours, 0.01, 0.1), torch.optim.Muon(theirs, lr=0.01, weight_decay=0.1)
    for _ in range(5):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn(a.shape, generator=generator)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for a, b, before in zip(ours, theirs, start, strict=True):
        assert (a - b).norm() < 0.05 * (b - before).norm()  # torch's rounds to bf16


def test_the_schedule_rises_holds_and_falls():
    settings = TrainingSettings(steps=10, warmup_steps=2, decay_share=0.4)
    shares = [rate_share(step, settings) for step in range(10)]
    assert shares == pytest.approx([0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25])
