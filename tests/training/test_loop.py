import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import torch
from transformers import AutoModelForCausalLM

from pelican_lib.errors import PelicanError
from pelican_lib.training import loop
from pelican_lib.training.learner import Learner


def weights(run):
    return (run.folder / "model" / "model.safetensors").read_bytes()


@pytest.fixture
def steps_taken(monkeypatch):
    taken, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda *args: taken.append(args[-1]) or step(*args))
    return taken


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_model_learns_to_count_and_from_pretrained_loads_it(counting, recipe):
    run = counting.run(recipe=recipe, steps=80, eval_every=80, learning_rate=0.02)
    model = AutoModelForCausalLM.from_pretrained(run.folder / "model")
    assert model(torch.tensor([[7, 8, 9, 0]])).logits.argmax(-1).tolist() == [[8, 9, 0, 1]]


def test_a_finished_run_is_reused_and_any_other_is_not(counting, steps_taken):
    first = counting.run()
    assert counting.run(compile=False).folder == first.folder
    assert len(steps_taken) == 12
    assert len({weights(run) for run in (first, counting.run(seed=1), counting.run(steps=11))}) == 3


@pytest.mark.parametrize("recipe", ["fast", "paper"])  # one has Muon's state, the other dropout
def test_a_killed_run_resumes_to_the_same_bytes(
    counting, recipe, tmp_path, monkeypatch, steps_taken
):
    command = [sys.executable, counting.path, tmp_path / "result", f"recipe={recipe}"]
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    killed = subprocess.run(command, env=os.environ | threads | {"KILL_AT": "2"})
    assert killed.returncode == -signal.SIGKILL
    resumed = counting.run(recipe=recipe)
    assert steps_taken == list(range(4, 12))
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    unbroken = counting.run(recipe=recipe)
    assert weights(resumed) == weights(unbroken)
    untimed = ["step", "tokens", "train_loss", "validation_loss"]
    assert resumed.history[untimed].equals(unbroken.history[untimed])


def test_two_runs_in_one_folder_give_one_result(counting, tmp_path, monkeypatch):
    results = [tmp_path / "a", tmp_path / "b"]
    rivals = [subprocess.Popen([sys.executable, counting.path, r, "steps=200"]) for r in results]
    assert [rival.wait() for rival in rivals] == [0, 0]
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    alone = counting.run(steps=200).history.validation_loss.tolist()
    for result in results:
        assert json.loads(result.read_text())["losses"] == pytest.approx(alone, rel=1e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"batch_size": 7, "micro_batch_tokens": 12},  # the processes differ in their passes
        {"batch_size": 1, "steps": 4},  # one process has no row
    ],
)
def test_two_processes_reach_the_loss_of_one(counting, tmp_path, monkeypatch, changes):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # --multi_gpu picks the launcher that starts several processes; `device` keeps them on the CPU.
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    command += ["--num_processes", "2", "--main_process_ip", "127.0.0.1"]
    command += ["--main_process_port", str(port), counting.path, tmp_path / "result"]
    command += [f"{name}={value}" for name, value in changes.items()]
    subprocess.run([*command, "precision=fp32"], check=True, timeout=600)
    two = json.loads((tmp_path / "result").read_text())
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    one = counting.run(precision="fp32", **changes).history.validation_loss.tolist()
    assert two == {"processes": 2, "losses": pytest.approx(one, rel=1e-4)}


def test_evaluation_joins_the_history_and_checkpoints_are_kept(counting):
    run = counting.run(evaluate=lambda model: {"training": model.training}, keep_checkpoints=True)
    assert run.history.training.tolist() == [False] * 3
    assert sorted(path.name for path in run.folder.glob("step-*")) == [
        "step-12",
        "step-4",
        "step-8",
    ]


def test_a_run_starts_from_a_checkpoint_of_its_own_size(counting):
    first = counting.run()
    second = counting.run(start_from=first.folder, learning_rate=1e-9)
    last_loss = first.history.validation_loss.iloc[-1]
    assert second.history.validation_loss.iloc[0] == pytest.approx(last_loss, rel=1e-3)
    with pytest.raises(PelicanError, match="another recipe, size or vocabulary"):
        counting.run(start_from=first.folder, width=32)


def test_a_run_stops_when_the_loss_no_longer_falls(counting):
    assert counting.run(learning_rate=1e-30, steps=99, patience=2).history.step.tolist() == [
        4,
        8,
        12,
    ]
    history = [{"validation_loss": loss} for loss in (3, 2, 2.5, 2.1)]
    assert [loop.converged(history, patience) for patience in range(4)] == [0, 1, 1, 0]


def test_a_loss_of_nan_stops_with_advice(counting):
    with pytest.raises(PelicanError, match=r"diverged\. Lower 'learning_rate'"):
        counting.run(recipe="paper", learning_rate=1e30)


@pytest.mark.cuda
@pytest.mark.parametrize("precision", ["fp32", "fp16", "auto"])
def test_a_gpu_reaches_the_cpu_s_loss(counting, precision, tmp_path, monkeypatch):
    on_cpu = counting.run(precision="fp32").history.validation_loss.tolist()
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "gpu"))
    run = counting.run(device="cuda", precision=precision)
    assert run.model.device.type == "cuda"
    assert run.history.validation_loss.tolist() == pytest.approx(on_cpu, rel=0.05)
