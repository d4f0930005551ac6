import numpy as np
import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from pelican_lib.training import models
from pelican_lib.training.attention import banded, noisy, shifted
from pelican_lib.training.data import Sequences
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings


@pytest.mark.parametrize("local", [banded, shifted])
@pytest.mark.parametrize(("length", "window"), [(1, 1), (5, 1), (2, 3), (8, 4), (9, 4), (31, 8)])
def test_local_attention_is_attention_under_a_mask(local, length, window):
    generator = torch.Generator().manual_seed(0)
    parts = [torch.randn(2, 3, length, 4, generator=generator).requires_grad_() for _ in "qkv"]
    distance = torch.arange(length)[:, None] - torch.arange(length)
    expected = scaled_dot_product_attention(*parts, (distance >= 0) & (distance < window))
    found = local(*parts, window, scale=0.5)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(output.square().sum(), parts) for output in (found, expected))
    )


def test_noise_never_lets_a_token_see_ahead_and_only_training_has_it():
    query, key = torch.randn(2, 8, 2, 6, 6)
    value = torch.eye(6).expand(8, 2, 6, 6)  # so that the output is the weights
    usual = scaled_dot_product_attention(query, key, value, is_causal=True, scale=0.5)
    torch.testing.assert_close(noisy(query, key, value, 0, 0.5), usual)
    weights = noisy(query, key, value, 3, 0.5)
    assert not weights.triu(1).any() and (weights - usual).abs().max() > 0.2

    settings = TrainingSettings(width=16, attention_noise=5, device="cpu", precision="fp32")
    data = Sequences.from_lists(np.random.default_rng(0).integers(9, size=(4, 20)))
    learner = Learner(models.untrained(settings, 9, 32, seed=0), settings)
    quiet = learner.mean_loss(data)
    assert learner.mean_loss(data) == quiet != pytest.approx(learner.step(data, np.arange(4), 0))


@pytest.mark.parametrize("lengths", [(5, 9), (10, 40, 27)])
@pytest.mark.parametrize("layout", [{}, {"window": 3, "global_layers": False}])
def test_training_sees_the_loss_that_transformers_own_attention_gives(layout, lengths):
    settings = TrainingSettings(width=16, device="cpu", precision="fp32", **layout)
    rng = np.random.default_rng(0)
    data = Sequences.from_lists([rng.integers(0, 11, length).tolist() for length in lengths])
    learner = Learner(models.untrained(settings, 11, 64, seed=0), settings)
    expected = learner.mean_loss(data)
    assert learner.step(data, np.arange(len(data)), 0) == pytest.approx(expected, rel=1e-5)


def test_local_layers_alone_reach_back_by_the_sum_of_their_windows():
    settings = TrainingSettings(width=16, layers=3, window=3, global_layers=False)
    model = models.untrained(settings, 11, 64, seed=0)
    rows = torch.eye(10, dtype=torch.long)  # each row changes one token
    last, unchanged = model(rows).logits[:, -1], model(0 * rows).logits[:, -1]
    assert (last != unchanged).any(dim=1).tolist() == [False] * 3 + [True] * 7
