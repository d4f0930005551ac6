"""A Sphinx extension that keeps the API page free of Python's own filler."""

from typing import Any


def setup(app: Any) -> dict[str, bool]:
    """Sphinx calls this."""
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-skip-member", _is_filler)
    return {"parallel_read_safe": True}


def _is_filler(_app: Any, _kind: str, _name: str, member: object, *_: Any) -> bool | None:
    """A named tuple's fields are in its signature already. ``None`` leaves the choice to Sphinx."""
    return str(member.__doc__).startswith("Alias for field number") or None
