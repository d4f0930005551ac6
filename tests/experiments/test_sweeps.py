import pandas as pd
import pytest

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, run_queue, sweeps
from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.records import load_record
from pelican_lib.records.writing import save_record

VALUES = {"profile": "smoke", "calcutec_tasks": "0"}


def test_a_grid_is_split_at_commas_outside_brackets():
    grid = sweeps.parse_grid(["seed=1, 2,", "shots=[0,4], [0,16]", "seed=3"])
    assert grid == {"seed": ["1", "2", "3"], "shots": ["[0,4]", "[0,16]"]}


def test_a_sweep_gathers_its_runs_and_repeats_none(tmp_path):
    sweeps.run("theory", VALUES, {"random_worlds": ["2"]}, tmp_path)
    (first,) = tmp_path.glob("*/record.json")
    written = first.stat().st_mtime_ns
    table = sweeps.run("theory", VALUES, {"random_worlds": ["2", "3", "03"]}, tmp_path).table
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
def test_a_run_whose_inputs_cannot_be_known_gets_a_new_folder(tmp_path, experiment, values):
    settings, folders = catalogue.settings_for(experiment, values), []
    for number in range(3):
        [folder] = sweeps.plan(experiment, values, {"seed": ["0"]}, tmp_path)
        save_record(settings, {}, fingerprint=str(number), facts={}, out=folder)
        folders.append(folder)
    assert [load_record(folder).fingerprint for folder in folders] == ["0", "1", "2"]
    assert sweeps.runs_in(tmp_path) == folders[-1:]


def test_a_run_of_a_model_that_has_a_newer_revision_is_made_again(tmp_path, monkeypatch):
    settings = catalogue.settings_for("markup", {})
    save_record(settings, {}, fingerprint="", facts={"model_revision": "old"}, out=tmp_path)
    for revision in ("old", "new"):
        monkeypatch.setattr("pelican_lib.inference.loading.revision", lambda _, r=revision: r)
        assert sweeps.is_current(tmp_path, settings) == (revision == "old")


@pytest.fixture
def jobs_without_training(monkeypatch):
    """The queue's jobs so far. Each scores 1 − label_noise."""
    done = []

    def record(jobs, *_):
        for job in jobs:
            cell = {"format": "plain", "kind": "single", "shape": "branching-3", "shots": 4}
            table = pd.DataFrame(cell | {"task": [0, 1], "r1r2": 1 - job.settings.label_noise})
            save_record(job.settings, {"outcomes": table}, fingerprint="", facts={}, out=job.folder)
        done.extend(jobs)

    monkeypatch.setattr(run_queue, "run", record)
    monkeypatch.setattr(catalogue, "summary", lambda record: record["outcomes"])
    return done


def test_a_second_sweep_with_own_code_keeps_the_first_and_is_compared_alone(
    tmp_path, jobs_without_training
):
    values = {"recipe": "pelican_lib.training.recipes:Fast"}
    grid = {"label_noise": ["0.0", "0.3"], "seed": ["0", "1"]}
    first, second = (sweeps.run("calcutec", values, grid, tmp_path).folders for _ in range(2))
    assert {path.parent for path in tmp_path.glob("*/record.json")} == {*first, *second}
    assert len({*first, *second}) == 8
    assert [job.replace for job in jobs_without_training] == [False] * 8
    table = pelican_lib.compare(tmp_path).table
    assert [*table["variant"]] == ["label_noise=0.0", "label_noise=0.3"]
    assert [*table["seeds"]] == [2, 2]


@pytest.mark.parametrize("noises", [["0.0", "0.3"], ["0.3", "0.0"]])
def test_a_sweep_s_folder_is_compared_from_the_sweep_s_baseline(
    tmp_path, jobs_without_training, noises
):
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
