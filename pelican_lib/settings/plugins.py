"""A researcher's own recipe, task or process: how a setting names it, and how it is found.

A setting holds only a name. Nothing is imported until a run needs the object, so a record that
names one can be opened safely.
"""

import functools
import importlib
import re
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import checksum
from pelican_lib.settings import suggestion

_IMPORTABLE = re.compile(r"([\w.]+):([\w.]+)")
_IN_MEMORY = re.compile(r"<.+ [0-9a-f]{16}>")
_given: dict[str, object] = {}


def name_of(value: object) -> str:
    """``module:name`` if that finds the object, or else a name that only this process knows."""
    if isinstance(value, str):
        return value
    module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    if module != "__main__" and getattr(sys.modules.get(module), name, None) is value:
        return f"{module}:{name}"
    for key, known in _given.items():
        if known is value:
            return key
    key = f"<{name or type(value).__qualname__} {uuid.uuid4().hex[:16]}>"
    _given[key] = value
    return key


Plugin = Annotated[str, BeforeValidator(name_of)]
"""A setting that takes one of our names, ``module:name``, or from Python the object itself."""


def is_own(name: object) -> bool:
    """Whether a setting's value names a researcher's object."""
    return isinstance(name, str) and bool(_IMPORTABLE.fullmatch(name) or is_in_memory(name))


def is_in_memory(name: object) -> bool:
    """Whether it names an object that no other process can find."""
    return isinstance(name, str) and bool(_IN_MEMORY.fullmatch(name))


def check_name(name: str, ours: tuple[str, ...]) -> str:
    """For a validator: refuse a name that can't be resolved, and import nothing."""
    if name not in ours and not is_own(name):
        known = f"one of {', '.join(ours)}, or " if ours else ""
        raise ValueError(f"Give {known}your own as module:name")
    return name


def resolve(name: str, ours: Mapping[str, Any], kind: type = object) -> Any:
    """The object that a setting names. A subclass of ``kind`` gives an instance."""
    found = ours[name] if name in ours else _find(name, ours, kind)
    if isinstance(found, type) and issubclass(found, kind):
        try:
            found = found()
        except TypeError as error:
            raise PelicanError(f"Can't make a {name}: {error}.") from error
    if not isinstance(found, kind):
        raise PelicanError(f"{name} is not a {kind.__module__}.{kind.__qualname__}.")
    return found


def label(name: str) -> str:
    """What tells two versions of an object apart in a comparison. This imports the object.

    It is a hash of the file that has the object. Equal labels prove nothing, since code can read
    anything, so no result is ever reused on the strength of one.
    """
    _find(name, {}, object)
    file = getattr(sys.modules.get(name.partition(":")[0]), "__file__", None)
    return checksum(Path(file))[:16] if file and Path(file).is_file() else name


def _find(name: str, ours: Mapping[str, Any], kind: type) -> object:
    if name in _given:
        return _given[name]
    if is_in_memory(name):
        raise PelicanError(f"{name} lived in another Python session. Pass the object again.")
    if not (match := _IMPORTABLE.fullmatch(name)):
        raise PelicanError(
            f"There is no {kind.__name__.lower()} {name!r}. {suggestion(name, ours)}"
        )
    if "" not in sys.path:  # a console script, unlike `python -m`, leaves out the current folder
        sys.path.append("")
    try:
        return functools.reduce(getattr, match[2].split("."), importlib.import_module(match[1]))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise PelicanError(f"Can't import {name}: {error}.") from error
