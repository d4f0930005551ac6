import json
import math
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pelican_lib import records
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.records import writing

STORED = Path(__file__).parents[1] / "stored"
ENTRIES = {"experiment": "toy", "command": "toy", "settings": {}, "fingerprint": "f", "facts": {}}


def write(folder, table):
    return writing.write_record(folder, {"outcomes": table}, **ENTRIES)


def test_tables_come_back_as_they_were(tmp_path):
    table = pd.DataFrame(
        {
            "text": ["007", "NA", "", 'a\rb\n"c", d'],
            "share": [0.1 + 0.2, math.nan, 1e-300, -math.inf],
            "right": [True, False, True, True],
            "count": [1, 2, 3, 2**62],
        }
    )
    write(tmp_path, table)
    pd.testing.assert_frame_equal(
        records.load_record(tmp_path)["outcomes"], table, check_exact=True
    )


def test_a_failed_write_keeps_the_earlier_record(tmp_path):
    write(tmp_path, pd.DataFrame({"a": [1]}))
    with pytest.raises(TypeError):
        tables = {"outcomes": pd.DataFrame({"a": [2]})}
        writing.write_record(tmp_path, tables, **ENTRIES | {"facts": {"bad": object()}})
    assert records.load_record(tmp_path)["outcomes"].a.tolist() == [1]


def test_a_new_record_removes_only_the_old_one_s_tables(tmp_path):
    (tmp_path / "mine.csv.gz").write_text("the user's")
    write(tmp_path, pd.DataFrame({"a": [1]}))
    write(tmp_path, pd.DataFrame({"a": [2]}))
    assert len(list(tmp_path.glob("outcomes.*"))) == 1
    assert (tmp_path / "mine.csv.gz").read_text() == "the user's"


def test_a_server_s_record_is_not_written_over_unasked(tmp_path):
    settings = catalogue.settings_for("markup", {"server": "http://127.0.0.1/v1", "model": "any"})
    writing.save_record(settings, {}, fingerprint="", facts={}, out=tmp_path)
    with pytest.raises(PelicanError, match="'server', which may have changed"):
        writing.check_vacant(tmp_path, settings)


def test_damage_is_reported(tmp_path):
    record = write(tmp_path, pd.DataFrame({"a": [1]}))
    next(tmp_path.glob("outcomes.*")).write_bytes(b"x")
    with pytest.raises(PelicanError, match="was changed"):
        record["outcomes"]
    for content, message in [("{", "is not a record"), (json.dumps({"format": 2}), "format 2")]:
        (tmp_path / "record.json").write_text(content)
        with pytest.raises(PelicanError, match=message):
            records.load_record(tmp_path)


def test_a_file_can_t_be_a_record_s_folder(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(PelicanError, match="Can't record in"):
        write(tmp_path / "file", pd.DataFrame({"a": [1]}))


def test_a_record_of_format_1_opens():
    record = records.load_record(STORED / "format-1")
    assert record["outcomes"].to_dict("list") == {"text": ["007", ""], "right": [True, False]}
    assert (record.experiment, record.facts) == ("toy", {"seconds": 1.5})


def test_the_user_s_records_open_by_name_but_take_no_shipped_name(tmp_path, monkeypatch):
    for name in ("theory", "toy"):
        shutil.copytree(STORED / "format-1", tmp_path / name)
    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path))
    assert [records.open_record(name).experiment for name in ("theory", "toy")] == ["theory", "toy"]


def test_shipped_records_are_whole_and_free_of_local_paths():
    for record in records.recorded().values():
        assert all(list(record[name]) == table["columns"] for name, table in record.tables.items())
        assert '"/' not in (record.folder / "record.json").read_text(), record.folder
