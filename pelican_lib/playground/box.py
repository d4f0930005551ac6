"""A playground as HTML: whole for a notebook, or light for a book that serves its assets."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pelican_lib.playground import assets

LIGHT = "application/vnd.pelican.playground+json"


@dataclass(frozen=True, repr=False)
class Playground:
    """``spec`` goes to the view, and ``still`` is the HTML that shows until that has started."""

    spec: dict[str, Any]
    still: str = ""
    models: Mapping[str, assets.Trained] = field(default_factory=dict)

    def light(self) -> str:
        """The box alone."""
        spec = html.escape(json.dumps(self.spec, separators=(",", ":")))
        kinds = "playground mathjax_ignore tex2jax_ignore"
        return f'<div class="{kinds}" data-spec="{spec}">{self.still}</div>'

    def whole(self) -> str:
        """The box with all that it needs. It works as a page of its own, too."""
        weights = "".join(assets.weights(model, name) for name, model in self.models.items())
        code = f"<script>{weights}{assets.script()}</script>"
        return f"<style>{assets.styles()}</style>{self.light()}{code}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return {"text/html": self.whole(), LIGHT: {"html": self.light()}}

    def __repr__(self) -> str:
        return "<A playground, which a notebook shows>"


def table(rows: Mapping[str, str]) -> str:
    """An example that has already been run, for a reader without JavaScript."""
    cells = (
        f'<tr><th>{html.escape(name)}</th><td class="words">{html.escape(text)}</td></tr>'
        for name, text in rows.items()
    )
    return f"<table>{''.join(cells)}</table>"
