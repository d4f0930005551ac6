import numpy as np
import pytest
import torch

from pelican_lib.errors import UnavailableError
from pelican_lib.training import models
from pelican_lib.training.data import Sequences
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings

ROWS = [[1, 2, 3, 4, 5], [6, 7], [8, 9, 0]]


def learner(**changes):
    settings = TrainingSettings(width=16, layers=2, device="cpu", precision="fp32", **changes)
    return Learner(models.untrained(settings, 10, 64, seed=0), settings)


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_the_loss_is_transformers_own_on_unpadded_rows(recipe):
    ours = learner(recipe=recipe)
    with ours.evaluating() as model:
        sums = [
            model(torch.tensor([r]), labels=torch.tensor([r])).loss * (len(r) - 1) for r in ROWS
        ]
    assert ours.mean_loss(Sequences.from_lists(ROWS)) == pytest.approx(sum(sums).item() / 7)


def losses(learner):
    return [learner.step(Sequences.from_lists(ROWS), np.arange(3), step) for step in range(4)]


def test_accumulated_gradients_are_the_whole_batch_s():
    assert losses(learner(micro_batch_tokens=2)) == pytest.approx(losses(learner()), rel=1e-4)


def test_training_goes_on_without_a_compiler():
    ours = learner()
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",), "fx_graph_cache": False}):
        ours.compile(Sequences.from_lists(ROWS))
    assert not ours.compiled
    assert losses(ours) == losses(learner())


def test_compiled_blocks_give_the_same_losses():
    ours = learner()
    ours.compile(Sequences.from_lists(ROWS))
    if not ours.compiled:
        raise UnavailableError("torch.compile doesn't work here")
    assert losses(ours) == pytest.approx(losses(learner()), rel=1e-4)
