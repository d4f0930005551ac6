"""A notebook alone in an empty folder, on a machine that has torch but not the library."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest

from pelican_lib.publishing import chapters

ROOT = Path(__file__).parents[2]


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "repository"
    shutil.copytree(ROOT / "pelican_lib", folder / "pelican_lib")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *words], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def machine(tmp_path):
    """Runs a program of a new environment, which borrows all our packages but the library."""
    home, borrowed, folder = tmp_path / "environment", tmp_path / "borrowed", tmp_path / "empty"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    borrowed.mkdir()
    folder.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "pelican" not in path.name:
            (borrowed / path.name).symlink_to(path)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(borrowed))
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = f"{home / 'bin'}{os.pathsep}{variables['PATH']}"

    def run(program, *words):
        command = [home / "bin" / program, *words]
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)

    assert run("python", "-c", "import pelican_lib").returncode
    return run


@pytest.mark.parametrize(("route", "chapter"), [("git", "01_framework"), ("wheel", "12_own_idea")])
def test_a_chapter_installs_the_library_and_runs(tmp_path, repository, machine, route, chapter):
    address = repository.as_uri() if route == "git" else ""
    notebook = chapters.read_chapter(ROOT / "notebooks" / f"{chapter}.py", address)
    nbformat.write(notebook, tmp_path / "empty" / "in.ipynb")
    papermill = ["python", "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "profile", "smoke"]
    if route == "wheel":
        assert "Upload the file pelican_lib-" in machine(*papermill).stderr
        machine("python", "-m", "pip", "wheel", "--no-deps", repository).check_returncode()
    process = machine(*papermill)
    assert process.returncode == 0, process.stderr

    code = "import pelican_lib; print(pelican_lib.load('adder').play().whole())"
    assert "class Reader" in machine("python", "-c", code).stdout
    words = "run theory --profile smoke --set calcutec_tasks=0"
    assert "Recorded in" in machine("pelican", *words.split()).stdout
