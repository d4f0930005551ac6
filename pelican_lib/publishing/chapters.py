"""The chapters' sources, and the ``.ipynb`` files that are made from them for Colab."""

import ast
import json
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode

from pelican_lib.errors import PelicanError
from pelican_lib.publishing import portable

# pip leaves Colab's torch and NumPy alone, since they meet our ranges, so no restart is needed.
SET_UP = """\
# @title Set-up: install the library where it is missing, as on Colab
import importlib.util
import pathlib
import subprocess
import sys

REPOSITORY = {repository}
if importlib.util.find_spec("pelican_lib") is None:
    wheels = sorted(pathlib.Path().glob("pelican_lib-*.whl"))
    if not wheels and not REPOSITORY:
        raise RuntimeError("Upload the file pelican_lib-*.whl that `make wheel` builds, and rerun.")
    source = wheels[-1] if wheels else f"git+{{REPOSITORY}}"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", source], check=True)
    importlib.invalidate_caches()"""


def read_config(root: Path) -> dict[str, Any]:
    """The book's ``_config.yml``."""
    path = root / "_config.yml"
    if not path.is_file():
        raise PelicanError(f"There is no {path}. Run this at the top of the book's checkout.")
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def sources(root: Path) -> list[Path]:
    """The chapters' ``.py`` files, in reading order."""
    return sorted((root / "notebooks").glob("[0-9][0-9]_*.py"))


def has_tag(cell: NotebookNode, tag: str) -> bool:
    """Whether a cell carries the tag."""
    return tag in cell.metadata.get("tags", ())


def folding(source: str) -> list[str]:
    """The tags of a code cell in the book, where one that only shows things is folded away."""
    calls = [ast.unparse(statement).partition("(")[0] for statement in ast.parse(source).body]
    if set(calls) == {"page.show_source"}:
        return ["remove-input"]
    return ["hide-input"] if all(call.startswith("page.") for call in calls) else []


def read_chapter(source: Path, repository: str, branch: str = "main") -> NotebookNode:
    """A chapter as a notebook, with the current set-up cell and cell ids that never change."""
    notebook = jupytext.read(source)
    notebook.metadata.jupytext.pop("text_representation", None)  # it holds jupytext's version
    notebook.metadata.jupytext.notebook_metadata_filter = (
        "accelerator,-jupytext.text_representation"
    )
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if cell.cell_type == "markdown":
            cell.source = portable.for_notebooks(cell.source, repository, branch)
        if has_tag(cell, "setup"):
            cell.source = SET_UP.format(repository=json.dumps(repository))
    return notebook


def paired_files(source: Path, repository: str, branch: str = "main") -> dict[Path, str]:
    """What a chapter's two files should hold. The ``.py`` decides, whichever is newer."""
    notebook = read_chapter(source, repository, branch)
    return {
        source: jupytext.writes(notebook, fmt="py:percent"),
        source.with_suffix(".ipynb"): nbformat.writes(notebook) + "\n",
    }


def pair(root: Path) -> None:
    """Bring every chapter's set-up cell and ``.ipynb`` up to date."""
    repository = read_config(root)["repository"]
    for source in sources(root):
        for path, text in paired_files(source, repository["url"], repository["branch"]).items():
            write_if_changed(path, text.encode())


def write_if_changed(path: Path, content: bytes) -> None:
    """Leave an unchanged file's time alone, so that Sphinx and editors don't read it again."""
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
