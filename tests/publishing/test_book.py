import shutil
from pathlib import Path

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.publishing import book, generated

ROOT = Path(__file__).parents[2]
CHAPTER = """\
# ---
# jupyter:
#   jupytext: {{formats: "ipynb,py:percent"}}
#   kernelspec: {{display_name: Python 3, language: python, name: python3}}
# ---

# %% [markdown]
# # {title}

# %% tags=["parameters"]
profile = "quick"

# %%
{code}
"""
MISSING = """\
from pelican_lib.reporting import page
from pelican_lib.verbalizers.datasets import load_public

page.if_available(lambda: load_public("sst2"))"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds a book of one chapter, and returns its page."""
    monkeypatch.setattr(generated, "pages", dict)
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "book" / "_static").mkdir(parents=True)
    (tmp_path / "book" / "_static" / "book.css").touch()
    (tmp_path / "book" / "references.bib").touch()
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: notebooks/01_toy\n")

    def run(code, title="Toy"):
        (tmp_path / "notebooks" / "01_toy.py").write_text(CHAPTER.format(title=title, code=code))
        book.build(tmp_path, tmp_path / "out", "smoke")
        return (tmp_path / "out" / "html" / "notebooks" / "01_toy.html").read_text()

    return run


def test_only_a_change_of_code_executes_a_chapter_again(build, tmp_path, capsys):
    config = tmp_path / "_config.yml"
    url = book.chapters.read_config(tmp_path)["repository"]["url"]
    original = config.read_text()
    config.write_text(original.replace(f'url: "{url}"', 'url: ""'))
    page = build("print(profile.upper())")
    assert "SMOKE" in page and "colab.research" not in page

    config.write_text(original.replace(f'url: "{url}"', "url: https://github.com/some/book"))
    page = build("print(profile.upper())", title="Retitled")
    assert "SMOKE" in page and "Retitled" in page
    assert "colab.research.google.com/github/some/book/blob/main/notebooks/01_toy.ipynb" in page
    assert "ekoms" in build("print(profile[::-1])")
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == [
        "executed",
        "unchanged",
        "executed",
    ]


def test_a_failing_cell_is_named(build):
    with pytest.raises(PelicanError, match=r"(?s)01_toy failed in code cell 2.*ZeroDivisionError"):
        build("1 / 0")


def test_missing_data_gives_a_notice_unless_the_build_is_strict(build, tmp_path, monkeypatch):
    monkeypatch.setenv("PELICAN_DATA", str(tmp_path))
    monkeypatch.setenv("PELICAN_STRICT", "0")
    assert "This step did not run live" in build(MISSING)
    monkeypatch.setenv("PELICAN_STRICT", "1")
    with pytest.raises(PelicanError, match="has no file classification/sst2"):
        build(MISSING)
