"""A run is reused only if all of its inputs are known to be the same."""

import os
import shutil

import pytest
import torch

from pelican_lib.files.storage import runs_root
from pelican_lib.records import identity
from pelican_lib.training import cache, checkpoints, learner, loop
from pelican_lib.training.recipes import Fast


class Promised(Fast):
    version = "1"


class Heir(Promised):
    pass


def weights(run):
    return (run.folder / "model" / "model.safetensors").read_bytes()


def test_an_own_recipe_is_reused_only_under_its_own_version(counting, monkeypatch):
    first = counting.run(recipe=Promised)
    assert counting.run(recipe=Promised).folder == first.folder
    assert counting.run(recipe=Heir).folder != counting.run(recipe=Heir).folder
    monkeypatch.setattr(Promised, "version", "2")
    assert counting.run(recipe=Promised).folder != first.folder


def test_an_evaluation_without_a_key_is_never_reused(counting):
    for mark in (1, 2):
        run = counting.run(evaluate=lambda model, mark=mark: {"mark": mark}, evaluate_key=None)
        assert run.history["mark"].tolist() == [mark] * 3


@pytest.mark.parametrize(
    ("file", "retrains"),
    [
        ("native/vectors.hpp", True),
        ("training/kernel/model.cpp", True),
        ("inference/tokens.py", True),
        ("reporting/style.py", False),
    ],
)
def test_an_edit_of_the_library(counting, tmp_path, monkeypatch, file, retrains):
    ignored = shutil.ignore_patterns("recorded", "__pycache__")
    copy = shutil.copytree(identity._ROOT, tmp_path / "library", ignore=ignored)
    monkeypatch.setattr(identity, "_ROOT", copy)
    first, source = counting.run(), identity.library()
    (copy / file).write_text("edited")
    assert identity.library() != source
    assert (counting.run().folder != first.folder) == retrains


def test_the_precision_that_auto_chose_is_in_the_key(counting, monkeypatch):
    found = {}
    monkeypatch.setattr(loop, "WORTH_THE_KERNEL", 0)
    for name in ("bf16", "fp32", "int16"):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda n=name: n == "bf16")
        monkeypatch.setattr(
            learner.Learner, "use_kernel", lambda self, _, n=name: setattr(self, "products", n)
        )
        found[name] = counting.run().provenance["precision"]
    assert list(found) == list(found.values())


@pytest.fixture
def steps_taken(monkeypatch):
    taken, step = [], learner.Learner.step
    monkeypatch.setattr(
        learner.Learner, "step", lambda *args: taken.append(args[-1]) or step(*args)
    )
    return taken


LOSSES = {"missing": os.remove, "cut short": lambda path: os.truncate(path, 20)}


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_a_state_that_never_reached_the_drive(counting, lose, monkeypatch, tmp_path, steps_taken):
    save, lost = checkpoints.save_state, []

    def disconnect(path, learner, history):
        save(path, learner, history)
        if len(history) == 2 and len(lost) < 2:  # twice: the spare must survive the first time
            lost.append(lose(path))
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "save_state", disconnect)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            counting.run()
    steps_taken.clear()
    resumed = counting.run()
    assert steps_taken == list(range(4, 12))
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "other"))
    assert weights(resumed) == weights(counting.run())


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize("name", ["model/model.safetensors", "model/config.json", "history.json"])
def test_a_finished_model_that_never_reached_the_drive(counting, name, lose, steps_taken):
    first = counting.run()
    before = weights(first)
    lose(first.folder / name)
    assert weights(counting.run()) == before and cache.is_finished(first.folder)
    assert len(steps_taken) == 12


def test_states_are_cleared_once_their_model_has_had_time_to_upload(counting):
    old, recent = counting.run(), counting.run(seed=1)
    os.utime(old.folder / "history.json", (0, 0))
    last = counting.run(seed=2)
    kept = {path.parent for path in runs_root().glob("training/*/state.*")}
    assert kept == {recent.folder, last.folder}
