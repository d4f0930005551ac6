"""What goes wrong on a real machine ends in a message, and never in a wrong result."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import numba.core.caching
import pytest
import torch

import pelican_lib
from pelican_lib.calcutec.export import generate_file
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import data
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.markup.t5.stages import last_whole_checkpoint
from pelican_lib.files.storage import _HOST, runs_root
from pelican_lib.inference import loading
from pelican_lib.native import jit
from pelican_lib.publishing import book
from pelican_lib.training import checkpoints

WORLD = {"atoms": "33", "rules_per_atom": "3", "min_depth": "3", "documents": "40"}


def train():
    return pelican_lib.run("arithmetic", profile="smoke", arms="single-step")


def test_a_full_disk_keeps_the_last_state_and_the_run_resumes(monkeypatch):
    save, saves = checkpoints.save_file, []

    def fill_up(tensors, path, metadata):
        if saves:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        saves.append(save(tensors, path, metadata=metadata))

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", fill_up)
        with pytest.raises(PelicanError, match="No space left on device"):
            train()
    (state,) = runs_root().glob("training/*/state.safetensors")
    state.rename(state.with_suffix(".previous"))  # as if killed between two moves
    first = checkpoints.safe_open(state.with_suffix(".previous"), "pt").metadata()["notes"]
    assert repr(train()["history"]["seconds"][0].item())[:8] in first


def test_a_folder_for_runs_that_is_a_file(tmp_path):
    (tmp_path / "runs").touch()
    with pytest.raises(PelicanError, match="Set PELICAN_RUNS"):
        train()


def test_others_can_read_the_weights():
    folder = train().folder
    modes = {
        stat.S_IMODE((folder / f).stat().st_mode)
        for f in ("record.json", "model/model.safetensors")
    }
    assert len(modes) == 1


def test_a_reading_given_twice():
    with pytest.raises(PelicanError, match="'readings' has the same value twice"):
        Settings(readings="r1r2,r1r2")


def test_a_killed_writers_part_file_is_cleared(tmp_path):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    parts = [tmp_path / f".a.jsonl.{_HOST}-{pid}-0.part" for pid in (dead.pid, os.getppid())]
    for part in parts:
        part.touch()
    generate_file(tmp_path / "a.jsonl", WORLD)
    assert [part.exists() for part in parts] == [False, True]


def test_a_corpus_s_rules_don_t_replace_a_file_of_the_user_s(tmp_path):
    (tmp_path / "a.world.json").write_text('{"atoms": ["soup"]}')
    with pytest.raises(PelicanError, match=r"a\.world\.json, which holds something else"):
        generate_file(tmp_path / "a.jsonl", WORLD)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"atoms": ["soup"]}']


@pytest.mark.parametrize("name", ["source", "html", "sphinx", "executed"])
def test_the_book_isn_t_built_over_a_folder_of_the_user_s(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "mine.txt").write_text("kept")
    with pytest.raises(PelicanError, match="which no build made"):
        book.build(Path(__file__).parents[1], tmp_path, "smoke")
    assert [path.name for path in tmp_path.rglob("*")] == [name, "mine.txt"]


def test_numba_compiles_where_it_can_keep_nothing(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])

    def double(x):
        return 2 * x

    with pytest.raises(RuntimeError, match="no locator available"):
        numba.njit(cache=True)(double)
    assert jit.compiled(double)(21) == 42


def test_t5_resumes_from_the_last_whole_checkpoint(tmp_path):
    for step in (500, 1000, 1500):
        folder = tmp_path / f"checkpoint-{step}"
        folder.mkdir()
        checkpoints.save_file({"weight": torch.ones(9)}, folder / "model.safetensors")
        torch.save({}, folder / "optimizer.pt")
        torch.save({}, folder / "scheduler.pt")
        (folder / "trainer_state.json").write_text(f'{{"global_step": {step}}}')
    for step, name in [(1500, "model.safetensors"), (1000, "optimizer.pt")]:
        assert last_whole_checkpoint(tmp_path) == str(tmp_path / f"checkpoint-{step}")
        os.truncate(tmp_path / f"checkpoint-{step}" / name, 90)
    (tmp_path / "checkpoint-500" / "trainer_state.json").unlink()
    assert last_whole_checkpoint(tmp_path) is None


def test_a_corpus_of_another_world_is_refused_or_else_warned_of(tmp_path, capsys):
    settings = Settings(profile="smoke", corpus_file=str(tmp_path / "a.jsonl"))
    generate_file(tmp_path / "a.jsonl", WORLD | {"seed": "1", "annotate": "true"})
    generate_file(tmp_path / "a.jsonl", WORLD | {"seed": "7"})
    with pytest.raises(PelicanError, match=r"another world.*--set world_seed=7$"):
        data.make_corpus(settings)
    (tmp_path / "a.world.json").unlink()
    data.make_corpus(settings.replace(world_seed=7))
    assert not capsys.readouterr().err
    data.make_corpus(settings)
    assert "are rules of the world" in capsys.readouterr().err


def test_the_revision_of_a_model_of_any_kind(tmp_path, monkeypatch):
    repository = tmp_path / "models--some--t5"
    (repository / "snapshots" / "abc123").mkdir(parents=True)
    (repository / "snapshots" / "abc123" / "config.json").write_text("{}")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("abc123")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert loading.revision("some/t5") == "abc123"
