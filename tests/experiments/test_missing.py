import dataclasses

import pytest
from typer.testing import CliRunner

from pelican_lib.cli import app
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.theory import experiment
from pelican_lib.studies.study import Study, Variant

TINY = {"profile": "smoke", "calcutec_tasks": 0}


def pelican(*words):
    return CliRunner().invoke(app, [*map(str, words)], catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def tiny_study(monkeypatch):
    variants = {
        "tiny": Variant("a tiny run", TINY, seeds=2),
        "other": Variant("another", {"latents": 3} | TINY),
    }
    study = Study(experiment.EXPERIMENT.settings, variants)
    monkeypatch.setattr(
        experiment, "EXPERIMENT", dataclasses.replace(experiment.EXPERIMENT, study=study)
    )
    monkeypatch.setenv("PELICAN_RECORDS", "")  # so that the command's own value is undone


def test_only_the_missing_runs_are_made_and_then_count(tmp_path, monkeypatch):
    out, study = tmp_path / "mine", catalogue.find("theory").study
    assert pelican("study", "theory", "tiny").splitlines() == [
        "tiny: a tiny run",
        "  seeds planned: 2; recorded: none",
        *(f"  {command}" for command in study.commands("tiny")),
    ]
    catalogue.run(study.settings_for("tiny", 0), out / "any-name")
    for _ in range(2):
        listing = pelican("study", "theory", "tiny", "--run", "--out", out)
        assert listing.splitlines()[1:] == ["  seeds planned: 2; recorded: 0, 1"]
        monkeypatch.setattr("pelican_lib.experiments.run_queue._attempt", None)  # no second run
    assert sorted(path.name for path in out.iterdir()) == ["any-name", "theory-tiny-1"]
    monkeypatch.setenv("PELICAN_RECORDS", str(out))
    assert [record.folder.name for record in study.runs("tiny")] == ["any-name", "theory-tiny-1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tiny", "othre", "--run", "--out", "new"], "Did you mean 'other'"),
        (["--run"], "--run needs --out"),
        (["--out", "new"], "need --run"),
        (["--run", "--out", "file"], "Can't record in file"),
    ],
)
def test_bad_input_starts_nothing(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    with pytest.raises(PelicanError, match=message):
        pelican("study", "theory", *words)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
