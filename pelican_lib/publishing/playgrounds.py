"""Serve the playgrounds' scripts and weights once, in place of a copy in each cell's output."""

from nbformat import NotebookNode

from pelican_lib.playground import assets
from pelican_lib.playground.box import LIGHT
from pelican_lib.testbed import registry
from pelican_lib.testbed.model import load
from pelican_lib.testbed.playgrounds import name_of, playground

FOLDER = "book/_static/playground"


def files() -> dict[str, bytes]:
    """The static files, by their paths in the staged book. Each model is loaded when needed."""
    texts = {"playground.js": assets.script(), "playground.css": assets.styles()}
    for row in registry.listing():
        model = load(row["folder"])
        texts[f"{name_of(model)}.js"] = assets.weights(model, name_of(model))
    return {f"{FOLDER}/{name}": text.encode() for name, text in texts.items()}


def front_page() -> str:
    """The adders, as raw HTML."""
    return f"```{{raw}} html\n{playground(load('adder'), load('adder-no-markup')).light()}\n```\n"


def lighten(notebook: NotebookNode) -> None:
    """Leave only the box of each playground in a chapter's outputs."""
    for output in (each for cell in notebook.cells for each in cell.get("outputs", ())):
        if LIGHT in output.get("data", {}):
            output.data = {"text/html": output.data[LIGHT]["html"]}
