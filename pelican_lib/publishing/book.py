"""Stage the executed chapters beside the prose, and render them with Jupyter Book."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, get_args

import nbformat
import yaml

from pelican_lib.errors import PelicanError
from pelican_lib.publishing import chapters, generated, playgrounds, portable
from pelican_lib.publishing.execution import execute_all
from pelican_lib.settings import Profile, suggestion


def build(root: Path, out: Path, profile: str = "quick", only: str | None = None) -> Path:
    """Build the book of the checkout ``root`` in ``out``, and return its front page.

    ``only`` names one chapter to preview alone. Its links to other pages are then left dead.
    """
    if profile not in get_args(Profile):
        raise PelicanError(
            f"There is no profile {profile!r}. {suggestion(profile, get_args(Profile))}"
        )
    config = _with_buttons(chapters.read_config(root))
    sources = {source.stem: source for source in chapters.sources(root)}
    if only is not None and only not in sources:
        raise PelicanError(f"There is no chapter {only!r}. {suggestion(only, sources)}")
    _check_out(out)
    repository = config["repository"]["url"], config["repository"]["branch"]
    names = [only] if only else [*sources]
    notebooks = {name: chapters.read_chapter(sources[name], *repository) for name in names}
    execute_all(notebooks, profile, out / "executed")

    prose = [path for path in (root / "book").rglob("*") if path.is_file()]
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in prose}
    files |= {f"notebooks/{n}.ipynb": _for_sphinx(nb) for n, nb in notebooks.items()}
    files |= playgrounds.files()
    files["_config.yml"] = yaml.safe_dump(config).encode()
    if only:
        files["_toc.yml"] = f"format: jb-book\nroot: notebooks/{only}\n".encode()
    else:
        files |= generated.pages() | {"_toc.yml": (root / "_toc.yml").read_bytes()}
    _stage(files, out / "source")
    _render(out, strict=not only)
    for name in names:  # the download button should give what Colab can show
        notebook = chapters.read_chapter(sources[name], *repository)
        nbformat.write(notebook, out / "html" / "_sources" / "notebooks" / f"{name}.ipynb")
    return out / "html" / "index.html"


def _check_out(out: Path) -> None:
    """A build clears these folders, so they must be an earlier build's, which ran a chapter."""
    if any(out.glob("executed/*/in.ipynb")):
        return
    for name in ("executed", "source", "sphinx", "html"):
        if (out / name).exists():
            raise PelicanError(
                f"The build would replace {out / name}, which no build made. Name another --out."
            )


def _for_sphinx(notebook: nbformat.NotebookNode) -> bytes:
    playgrounds.lighten(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = portable.for_sphinx(cell.source)
        elif chapters.has_tag(cell, "parameters") or "from_notebook(globals())" in cell.source:
            name = "parameters" if chapters.has_tag(cell, "parameters") else "settings"
            _label(cell, name)
            cell.metadata["tags"] = ["hide-cell"]  # only someone who runs the chapter needs them
        elif cell.source.startswith("# @title Solution"):
            _label(cell, "solution")
        elif chapters.has_tag(cell, "hide-cell") and "page.show_origin" in cell.source:
            _label(cell, "records")
        elif chapters.has_tag(cell, "hide-output"):
            _label(cell, "output")
        elif not cell.metadata.get("tags"):
            cell.metadata["tags"] = chapters.folding(cell.source)
    return nbformat.writes(notebook).encode()


def _label(cell: nbformat.NotebookNode, name: str) -> None:
    cell.metadata["mystnb"] = {
        f"code_prompt_{v.lower()}": f"{v} the {name}" for v in ("Show", "Hide")
    }


def _with_buttons(config: dict[str, Any]) -> dict[str, Any]:
    """Add the Colab and GitHub buttons if the repository has an address that they can open."""
    if config["repository"]["url"].startswith("https://github.com/"):
        config["launch_buttons"] = {"colab_url": "https://colab.research.google.com"}
        config["html"] = config.get("html", {}) | {"use_repository_button": True}
    return config


def _stage(files: dict[str, bytes], source: Path) -> None:
    for path in source.rglob("*"):
        if path.is_file() and path.relative_to(source).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        chapters.write_if_changed(source / name, content)


def _render(out: Path, *, strict: bool) -> None:
    """Jupyter Book writes to ``_build/html`` wherever it builds, so we copy from there."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    command += [str(out / "source"), "--path-output", str(out / "sphinx"), "--quiet"]
    command += ["-W", "--keep-going"] if strict else []
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode:
        # Sphinx wouldn't read the faulty pages again, and the next build would pass.
        shutil.rmtree(out / "sphinx", ignore_errors=True)
        raise PelicanError("Jupyter Book failed, or gave the warnings above.")
    shutil.rmtree(out / "html", ignore_errors=True)
    shutil.copytree(out / "sphinx" / "_build" / "html", out / "html")
