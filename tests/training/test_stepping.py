from contextlib import nullcontext
from functools import partial

import pytest
import torch

from pelican_lib.errors import PelicanError
from pelican_lib.training import loop, stepping, turns
from pelican_lib.training.recipes import Fast


class Uncaptured(Fast):
    """A subclass isn't captured unless it says that it can be."""


class Stock(Fast):
    def optimizers(self, model, settings):  # `foreach` is torch's default on a GPU
        return [torch.optim.AdamW(model.parameters(), 0.01, foreach=True)]


def losses(run):
    return run.history[["train_loss", "validation_loss"]].to_numpy().ravel().tolist()


def test_a_gpu_s_way_of_stepping_takes_a_stock_optimizer(counting, monkeypatch):
    run = partial(counting.run, recipe=Stock, precision="fp32")
    expected = losses(run())
    monkeypatch.setattr(loop, "steps_for", stepping.GpuSteps)  # but on the CPU, with no streams
    monkeypatch.setattr(stepping.GpuSteps, "_own_stream", nullcontext)
    monkeypatch.setattr(stepping.GpuSteps, "_own_generator", nullcontext)
    assert losses(run()) == pytest.approx(expected, rel=1e-4)


@pytest.mark.cuda
@pytest.mark.parametrize("tokens", [None, 35])
def test_a_graph_takes_the_steps_that_python_takes(counting, tokens):
    run = partial(counting.run, device="cuda", precision="fp32", micro_batch_tokens=tokens)
    assert losses(run()) == pytest.approx(losses(run(recipe=Uncaptured)), rel=1e-3)


@pytest.mark.cuda
def test_a_step_never_waits_for_the_gpu(counting, monkeypatch):
    step = stepping.GpuSteps._step

    def watched(self, *share):
        torch.cuda.set_sync_debug_mode("error" if self.taken else "default")
        try:
            step(self, *share)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(stepping.GpuSteps, "_step", watched)
    assert len(counting.run(device="cuda", recipe=Uncaptured).history) == 3


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_runs_together_give_what_each_gives_alone(counting, device, tmp_path, monkeypatch):
    jobs = [
        partial(counting.run, seed=seed, recipe=recipe, device=device, precision="fp32", steps=40)
        for seed, recipe in [(0, "paper"), (0, "paper"), (1, "paper"), (0, "fast")]
    ]
    shared = [losses(future.result()) for future in turns.together(jobs)]
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    for found, job in zip(shared, jobs, strict=True):
        assert found == pytest.approx(losses(job()), rel=1e-4)


@pytest.mark.cuda
def test_a_gpu_resumes_with_the_same_dropout(counting, tmp_path, monkeypatch):
    calls = []

    def fail_once(model):
        calls.append(model)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return {}

    run = partial(counting.run, recipe="paper", device="cuda", precision="fp32", evaluate=fail_once)
    with pytest.raises(KeyboardInterrupt):
        run()
    resumed = losses(run())
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    assert resumed == pytest.approx(losses(run()), rel=1e-4)


def test_one_failure_spares_the_other_runs(counting):
    bad, good = turns.together([partial(counting.run, recipe="no:such"), counting.run])
    assert isinstance(bad.exception(), PelicanError)
    assert len(good.result().history) == 3
