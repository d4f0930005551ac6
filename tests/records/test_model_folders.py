"""A run removes only what a run wrote, and leaves a whole record whatever happens."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import runs_root
from pelican_lib.records import load_record

ARMS = "multi-step,single-step"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def run(out, **values):
    return pelican_lib.run("arithmetic", out=out, **{"profile": "smoke", "arms": ARMS} | values)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def put(path, text="the user's"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def hold_open(monkeypatch, held):
    """Windows won't delete, replace or move an open file, or move a folder that has one."""

    def guard(call):
        def guarded(*paths, **options):
            names = [Path(path) for path in paths if isinstance(path, str | Path)]
            if any(held.is_relative_to(name) for name in names):
                raise PermissionError(13, "Access is denied")
            return call(*paths, **options)

        return guarded

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guard(getattr(os, name)))
    monkeypatch.setattr("shutil._use_fd_functions", False)  # as there, it passes whole paths


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    "name", ["model/my_net.py", "model/config.json", "model-single-step/a", "model", "record.json"]
)
def test_a_user_s_file_stops_the_run_before_any_work(out, name, replace):
    put(out / name)
    with pytest.raises(PelicanError, match=name):
        run(out, replace=replace)
    assert contents(out) == {name: b"the user's"}
    assert not (runs_root() / "training").exists()


def test_a_later_seed_s_folder_is_checked_before_the_first_is_trained(out):
    put(out / "seed-1/model/my_net.py")
    with pytest.raises(PelicanError, match="my_net"):
        run(out, seeds=2)
    assert not (runs_root() / "training").exists()


def test_a_link_to_a_folder_is_not_replaced(out, tmp_path):
    out.mkdir()
    (tmp_path / "elsewhere").mkdir()
    (out / "model").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PelicanError, match="no run wrote"):
        run(out)


@pytest.mark.parametrize("name", ["model/notes.txt", "model/model.safetensors"])
def test_what_was_added_to_a_run_s_model_or_changed_there_stays(name):
    folder = run(None).folder
    put(folder / name)
    before = contents(folder)
    for again in ({"out": None}, {"out": folder, "seed": 1, "replace": True}):
        with pytest.raises(PelicanError, match=name):
            run(**again)
    assert contents(folder) == before


@pytest.mark.parametrize("listed", [True, False])
def test_replacing_a_run_removes_its_models_and_nothing_else(out, listed):
    mine = [".lock", "model-mine/a", "best/config.json"]
    for name in mine:
        put(out / name)
    run(out)
    if not listed:  # as the first release wrote it
        document = json.loads((out / "record.json").read_text())
        del document["models"]
        put(out / "record.json", json.dumps(document))
    before = contents(out)
    run(out, seed=1, arms="single-step", replace=True)
    after = contents(out)
    assert after["model/model.safetensors"] != before["model/model.safetensors"]
    assert not (out / "model-single-step").exists() and not list(out.glob(".*.part"))
    assert [after[name] for name in mine] == [b"the user's"] * 3


def test_a_run_that_keeps_no_model_leaves_the_user_s_folder(out):
    put(out / "model/my_net.py")
    run(out, save_model=False)
    run(out, save_model=False, seed=1, replace=True)
    assert contents(out / "model") == {"my_net.py": b"the user's"}


def test_a_rerun_leaves_an_open_model_whole(out, monkeypatch):
    run(out)
    before = contents(out)
    hold_open(monkeypatch, out / "model-single-step" / "model.safetensors")
    earlier = run(out)
    with pytest.raises(PelicanError, match="Access is denied"):
        run(out, seed=1, replace=True)
    after = contents(out)
    assert all(after[name] == before[name] for name in before if name != "record.json")
    assert load_record(out) == earlier and not list(out.glob(".*.part"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's memory maps")
def test_a_loaded_model_holds_no_file_open(out):
    model = pelican_lib.load(run(out))
    assert not [m.path for m in psutil.Process().memory_maps() if m.path.startswith(str(out))]
    assert model.ask("1 + 1").input == "1 + 1"
