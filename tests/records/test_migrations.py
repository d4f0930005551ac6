"""Of the stored samples, `release-arithmetic` was made by d00c03f, and the others before it."""

import json
import shutil
from pathlib import Path

import pytest

import pelican_lib
from pelican_lib import records
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.arithmetic import stages
from pelican_lib.records import migrations

STORED = Path(__file__).parents[1] / "stored"
SAMPLES = ["addition", "calcutec", "release-arithmetic"]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_stored_record_opens_whole_and_keeps_every_value(name):
    document = json.loads((STORED / name / "record.json").read_text())
    record = records.load_record(STORED / name)
    assert record.settings.items() >= document["settings"].items()
    assert all(list(record[table]) == about["columns"] for table, about in record.tables.items())
    assert len(catalogue.summary(record))
    once = migrations.migrate(document)
    assert migrations.migrate(once) == once


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("addition", "notation", "terse"),
        ("addition", "attention_noise", 0),
        ("calcutec", "topic_depths", (2,)),
        ("calcutec", "control_tasks", None),
    ],
)
def test_a_setting_that_came_later_has_the_value_that_was_in_effect(name, setting, value):
    assert setting not in json.loads((STORED / name / "record.json").read_text())["settings"]
    assert getattr(catalogue.settings_of(records.load_record(STORED / name)), setting) == value


def test_the_releases_model_gives_its_recorded_answers_again():
    model = pelican_lib.load(STORED / "release-arithmetic")
    settings = catalogue.settings_of(model.record)
    problems = stages.make_problems(settings)
    assert stages.fingerprint(settings, problems) == model.record.fingerprint
    answers = stages.predict(model.network, problems.seen + problems.unseen, settings.modulus)
    assert list(answers) == list(model.record["outcomes"]["single-step"])


def test_a_rerun_may_replace_the_model_that_a_release_wrote_and_nothing_else(tmp_path):
    folder = shutil.copytree(STORED / "release-arithmetic", tmp_path / "run")
    settings = catalogue.settings_of(records.load_record(folder))
    catalogue.check_out(settings, folder)
    (folder / "model" / "notes.txt").write_text("mine")
    with pytest.raises(PelicanError, match=r"no run wrote .*notes\.txt"):
        catalogue.check_out(settings, folder)


def test_the_released_name_of_the_papers_world_leads_to_the_study():
    assert records.open_record("calcutec-paper-world") == records.open_record("calcutec-study")
