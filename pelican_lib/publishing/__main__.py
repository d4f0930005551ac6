"""``python -m pelican_lib.publishing``, which the Makefile calls at the top of the checkout."""

from pathlib import Path
from typing import Annotated

import typer

from pelican_lib.errors import exit_on_error
from pelican_lib.publishing import book, chapters, headlines

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def build(
    profile: str = "quick",
    out: Path = Path("_build"),
    only: Annotated[str | None, typer.Option(help="Preview one chapter, such as 02_bound.")] = None,
) -> None:
    """Execute the chapters and render the book."""
    typer.echo(f"The book is at {book.build(Path.cwd(), out.resolve(), profile, only)}")


@app.command()
def proofread(folder: Path) -> None:
    """Open every page of a rendered book in Chromium, and fail on any fault."""
    from pelican_lib.publishing import proofreading  # only the extra `test` has Playwright

    typer.echo(proofreading.report(folder))


@app.command()
def pair() -> None:
    """Rewrite each chapter's .ipynb from its .py, and the README's table from the records."""
    chapters.pair(Path.cwd())
    headlines.update_readme(Path.cwd())


with exit_on_error():
    app()
