import numpy as np
import pytest
import torch

import pelican_lib
from pelican_lib.training import loop, models, plain
from pelican_lib.training.data import Sequences
from pelican_lib.training.settings import TrainingSettings


def test_the_written_out_model_is_the_shipped_one():
    network = pelican_lib.load("calcutec").network
    tokens = torch.randint(30, (3, 40), generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        assert torch.allclose(plain.predict(network, tokens), network(tokens).logits, atol=1e-3)


def test_the_plain_loop_ends_with_the_tuned_loops_weights():
    rng = np.random.default_rng(0)
    data = Sequences.from_lists([rng.integers(5, size=rng.integers(5, 30)) for _ in range(40)])
    settings = TrainingSettings(
        width=16, steps=12, warmup_steps=3, micro_batch_tokens=50, device="cpu", precision="fp32"
    )
    tuned = loop.train(settings, data, data, vocabulary_size=9, context=32, seed=1)
    model = models.initial(settings, 9, 32, seed=1)
    losses = plain.train(model, data, settings, seed=1)
    assert losses[-1] < losses[0] == pytest.approx(np.log(9))
    assert np.mean(losses) == pytest.approx(tuned.history["train_loss"].iloc[0], abs=1e-4)
    for ours, theirs in zip(model.parameters(), tuned.model.parameters(), strict=True):
        assert torch.allclose(ours, theirs, atol=2e-3)
