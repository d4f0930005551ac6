import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pelican_lib.experiments import catalogue
from pelican_lib.records import load_record

ROOT = Path(__file__).parents[1]


def pelican(*words):
    command = [sys.executable, "-m", "pelican_lib", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run", "Name an experiment"),
        ("run calcutek", "Did you mean 'calcutec'"),
        ("run theory --profile fast", "'profile' can't be 'fast'"),
        ("run theory --set seed", "KEY=VALUE"),
        ("run theory --set seed=1.5", "'seed' can't be '1.5'"),
        ("bench speed", "no benchmark 'speed'"),
        ("bound missing.json", "missing.json"),
        ("export theroy --out t.csv", "Did you mean 'theory'"),
        ("export theory --table term --out t.csv", "Did you mean 'terms'"),
        ("export bench-scoring --out t.csv", "Name one of its tables"),
    ],
)
def test_bad_input_gets_one_message(words, cause):
    process = pelican(*words.split())
    assert (process.returncode, process.stdout) == (1, "")
    assert cause in process.stderr and len(process.stderr.splitlines()) == 1


def test_claims_as_json():
    rows = {row["id"]: row for row in json.loads(pelican("claims", "--json").stdout)}
    row = rows["markup-scan-rationale-and-markup"]
    assert (row["paper_value"], row["value"], row["verdict"]) == (95.2, 95, "rescored")
    assert row["interval"] == pytest.approx([92.4, 96.7], abs=0.05)


def test_output_is_utf_8_whatever_the_system_prefers():
    command = [sys.executable, "-m", "pelican_lib", "claims"]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    text = subprocess.run(command, env=windows, capture_output=True, check=True).stdout.decode()
    assert text.encode("cp1252", "replace").decode("cp1252") != text


def test_every_model_s_name_stands_apart_from_its_description():
    names = [line.split()[0] for line in pelican("models").stdout.splitlines()]
    assert names == [name for each in catalogue.every().values() for name in each.models]


@pytest.mark.parametrize("words", ["--help", "ask ader 1+1", "models"])
def test_what_needs_no_model_doesn_t_wait_for_torch(words, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = re.findall(r"\| +(\w+)$", pelican(*words.split()).stderr, re.MULTILINE)
    assert "typer" in imported and {"torch", "transformers"}.isdisjoint(imported)
    if words == "--help":  # the others read the catalogue, whose probes need Numba
        assert "numba" not in imported


def test_records_are_compared_where_numba_can_write_no_cache(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "cache"))
    process = pelican("compare", "calcutec", "calcutec-unstable")
    assert (process.returncode, process.stderr) == (0, "")


def test_only_the_first_process_of_a_launch_reports(tmp_path, monkeypatch):
    monkeypatch.setenv("RANK", "1")
    words = "run theory --profile smoke --set calcutec_tasks=0 --out"
    process = pelican(*words.split(), tmp_path / "record")
    assert (process.returncode, process.stdout) == (0, "")
    assert not (tmp_path / "record").exists()


def test_the_commands_of_the_page_on_rerunning(tmp_path):
    page = (ROOT / "book" / "rerun.md").read_text(encoding="utf-8")
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    programs = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        subprocess.run([*programs[language], code], cwd=tmp_path, env=os.environ | path, check=True)
    assert r"\toprule" in (tmp_path / "table.tex").read_text()
    assert len(list(tmp_path.glob("sweep/*/record.json"))) == 2

    # The notebook, the command and the sweep agree at one seed, and another seed differs.
    by_notebook = [load_record(path.parent) for path in tmp_path.glob("runs/records/*/record.json")]
    assert sorted(record.settings["p_merge"] for record in by_notebook) == [0.5, 0.8]
    (same,) = [record for record in by_notebook if record.settings["seed"] == 1]
    assert (
        same.tables["outcomes"]
        == load_record(tmp_path / "mine/arithmetic-small-9").tables["outcomes"]
    )
    for path in tmp_path.glob("sweep/*/record.json"):
        swept = load_record(path.parent)
        assert (swept.tables["outcomes"] == same.tables["outcomes"]) == (
            swept.settings["seed"] == 1
        )
