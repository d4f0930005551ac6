from types import SimpleNamespace

import pandas as pd
import pytest

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, sweeps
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
    assert sweeps.is_current(folder, Settings())
    monkeypatch.setattr("pelican_lib.records.identity.library", lambda: "edited")
    assert not sweeps.is_current(folder, Settings())


@pytest.mark.parametrize(
    ("experiment", "values"),
    [
        ("calcutec", {"recipe": "pelican_lib.training.recipes:Fast"}),
        ("markup", {"server": "http://127.0.0.1/v1"}),
    ],
)
def test_a_run_whose_inputs_cannot_be_known_is_made_again_in_place(tmp_path, experiment, values):
    [folder], [again] = (sweeps.plan(experiment, values, {"seed": ["0"]}, tmp_path) for _ in "12")
    settings = catalogue.settings_for(experiment, values)
    save_record(settings, {}, fingerprint="", facts={}, out=folder)
    assert again == folder and not sweeps.is_current(folder, settings)


def test_a_run_of_a_model_that_has_a_newer_revision_is_made_again(tmp_path, monkeypatch):
    settings = catalogue.settings_for("markup", {})
    save_record(settings, {}, fingerprint="", facts={"model_revision": "old"}, out=tmp_path)
    for revision in ("old", "new"):
        monkeypatch.setattr("pelican_lib.inference.loading.revision", lambda _, r=revision: r)
        assert sweeps.is_current(tmp_path, settings) == (revision == "old")


@pytest.mark.parametrize("noises", [["0.0", "0.3"], ["0.3", "0.0"]])
def test_a_sweep_s_folder_is_compared_from_the_sweep_s_baseline(tmp_path, monkeypatch, noises):
    def record_without_training(command, **_):
        values = dict(word[6:].split("=") for word in command if word.startswith("--set="))
        [out] = (tmp_path / word[6:] for word in command if word.startswith("--out="))
        cell = {"format": "plain", "kind": "single", "shape": "branching-3", "shots": 4}
        table = pd.DataFrame(cell | {"task": [0, 1], "r1r2": 1 - float(values["label_noise"])})
        settings = catalogue.settings_for("calcutec", values)
        save_record(settings, {"outcomes": table}, fingerprint="", facts={}, out=out)
        return SimpleNamespace(returncode=0, stderr="")

    monkeypatch.setattr(sweeps, "subprocess", SimpleNamespace(run=record_without_training))
    monkeypatch.setattr(catalogue, "summary", lambda record: record["outcomes"])
    sweeps.run("calcutec", {}, {"label_noise": noises, "seed": ["0", "1"]}, tmp_path)
    table = pelican_lib.compare(tmp_path).table
    assert [*table["variant"]] == [f"label_noise={noise}" for noise in noises]
    assert table["lead"][1] == pytest.approx(-30 if noises[0] == "0.0" else 30)


@pytest.mark.parametrize("name", ["summary.csv", "comparison.csv"])
def test_a_table_that_no_sweep_wrote_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(PelicanError, match=f"would replace .*{name}"):
        sweeps.run("theory", VALUES, {"random_worlds": ["2"]}, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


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
