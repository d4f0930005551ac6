import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from pelican_lib.publishing import chapters, portable

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", chapters.sources(ROOT), ids=lambda source: source.stem)
def test_a_chapter_agrees_with_its_notebook_and_can_stand_alone(source):
    repository = chapters.read_config(ROOT)["repository"]["url"]
    for path, text in chapters.paired_files(source, repository).items():
        assert path.read_text(encoding="utf-8") == text, "Run `make notebooks`."
    notebook = nbformat.read(source.with_suffix(".ipynb"), as_version=4)
    setup, parameters, *rest = (cell for cell in notebook.cells if cell.cell_type == "code")
    assert chapters.has_tag(setup, "setup") and chapters.has_tag(parameters, "parameters")
    lines = parameters.source.splitlines()
    assert all(line.startswith("#") or "# @param" in line for line in lines)
    assert "from_notebook" in rest[0].source
    assert not any(re.search(r"^\s*assert ", cell.source, re.M) for cell in rest)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r":::|```\{|\]\((?!https://)", prose), "Colab can't show or follow this."


def test_only_a_cell_that_just_shows_things_is_folded():
    assert chapters.folding("page.show_source(\n    f,\n)") == ["remove-input"]
    assert chapters.folding("page.say('a')\npage.show_source(f)") == ["hide-input"]
    assert chapters.folding("model = train()\npage.say('a')") == []


def test_theorems_and_links_survive_the_form_that_colab_gets():
    myst = (
        ":::{prf:theorem} 4.1, a (long) title\n:nonumber:\n\nSo $x$.\n\nAnd $y$.\n:::\n\n"
        ":::{prf:proof}\nSee [the `r1` model](04_training.ipynb), or [this](../book/a.md#b).\n:::"
    )
    plain = portable.for_notebooks(myst, "https://github.com/some/book")
    assert "**Theorem (4.1, a (long) title).**" in plain and ":::" not in plain
    assert re.findall(r'href="(.*?)"', plain) == [
        "https://colab.research.google.com/github/some/book/blob/main/notebooks/04_training.ipynb",
        "https://some.github.io/book/book/a.html#b",
    ]
    assert "href" not in portable.for_notebooks(plain)
    assert portable.for_sphinx(plain) == myst


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("sed", "1", "There is no setting 'sed'"), ("seed", "one", "'seed' can't be 'one'")],
)
def test_a_bad_parameter_stops_papermill_at_once(tmp_path, name, value, message):
    command = [sys.executable, "-m", "papermill", ROOT / "notebooks" / "04_training.ipynb"]
    command += [tmp_path / "out.ipynb", "-p", name, value]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode and message in process.stderr
    cells = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    ran = [cell for cell in cells if cell.get("execution_count")]
    assert "from_notebook" in ran[-1].source
