import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import sweeps
from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.records import load_record, save_record

VALUES = {"profile": "smoke", "calcutec_tasks": "0"}


def test_a_grid_is_split_at_commas_outside_brackets():
    grid = sweeps.parse_grid(["seed=1, 2,", "shots=[0,4], [0,16]", "seed=3"])
    assert grid == {"seed": ["1", "2", "3"], "shots": ["[0,4]", "[0,16]"]}


def test_a_sweep_gathers_its_runs_and_repeats_none(tmp_path):
    sweeps.run("theory", VALUES, {"random_worlds": ["2"]}, tmp_path)
    (first,) = tmp_path.glob("*/record.json")
    written = first.stat().st_mtime_ns
    table = sweeps.run("theory", VALUES, {"random_worlds": ["2", "3", "03"]}, tmp_path)
    assert first.stat().st_mtime_ns == written
    counts = table.xs("worlds where the theorem holds", level=1)["result"]
    assert counts.to_dict() == {"2": "2", "3": "3"}
    assert (tmp_path / "summary.csv").read_text("utf-8-sig").startswith("random_worlds,")


def test_a_record_of_other_source_is_made_again(tmp_path, monkeypatch):
    folder = save_record(Settings(), {}, fingerprint="", facts={}, out=tmp_path).folder
    assert sweeps.is_current(folder)
    monkeypatch.setattr("pelican_lib.identity.library", lambda: "edited")
    assert not sweeps.is_current(folder)


def test_a_run_that_fails_is_named_and_the_others_are_kept(tmp_path):
    with pytest.raises(PelicanError, match=r"(?s)1 of 2 runs failed.*missing\.json"):
        sweeps.run("theory", VALUES, {"world_file": ["missing.json", ""]}, tmp_path)
    (kept,) = tmp_path.glob("*/record.json")
    assert load_record(kept.parent).settings["world_file"] == ""


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"seed": ["1", "x"]}, "'seed' can't be 'x'"),
        ({"sed": ["1"]}, "Did you mean 'seed'"),
        ({"seed": []}, "this has 0"),
        ({"seed": ["1"] * 1000, "latents": ["2"] * 1000}, "this has 1,000,000"),
    ],
)
def test_a_bad_grid_starts_nothing(tmp_path, grid, message):
    with pytest.raises(PelicanError, match=message):
        sweeps.run("theory", VALUES, grid, tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()
