import numpy as np
import pytest

from pelican_lib.bench import step
from pelican_lib.errors import PelicanError
from pelican_lib.training.settings import TrainingSettings

SMALL = TrainingSettings(width=32, layers=2, heads=2, batch_size=2)
BATCHES = np.random.default_rng(0).integers(5, size=(4, 2, 137), dtype=np.int32)


def test_the_kernel_torch_and_jax_learn_alike():
    result = step.compare(SMALL, BATCHES, 11, peer_passes=[1])
    losses = result.tables["rounds"].pivot_table("loss", "round", "method")
    losses = losses.loc[:, ~losses.columns.str.contains("kernel, in")]  # `compare` checks these
    assert losses.shape == (4, 3) and np.ptp(losses, axis=1).max() < 1e-4
    assert (losses.iloc[0] - losses.iloc[-1]).min() > 0.1


def test_a_peer_that_learns_otherwise_fails_the_benchmark(monkeypatch):
    monkeypatch.setattr("pelican_lib.bench.step_peer.trainer", lambda *_: lambda rows: 0.0)
    with pytest.raises(PelicanError, match="losses differ"):
        step.compare(SMALL, BATCHES[:2], 11)
