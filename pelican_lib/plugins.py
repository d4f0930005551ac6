"""A researcher's own recipe, task or process: how a setting names it, and what identifies it.

A setting holds only a name. Nothing is imported until a run needs the object, so a record that
names one can be opened safely.
"""

import functools
import importlib
import re
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from pelican_lib.errors import PelicanError
from pelican_lib.settings import suggestion
from pelican_lib.storage import digest

_IMPORTABLE = re.compile(r"([\w.]+):([\w.]+)")
_IN_MEMORY = re.compile(r"<.+ [0-9a-f]{16}>")
_INSTALLED = (Path(__file__).parent, *map(Path, map(sysconfig.get_path, ("stdlib", "purelib"))))
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__module__", "_abc_impl"}
_given: dict[str, object] = {}


def name_of(value: object) -> str:
    """``module:name`` if that finds the object, or else a name that only this process knows."""
    if isinstance(value, str):
        return value
    module, name = getattr(value, "__module__", ""), getattr(value, "__qualname__", "")
    if module != "__main__" and getattr(sys.modules.get(module), name, None) is value:
        return f"{module}:{name}"
    key = f"<{name or type(value).__qualname__} {fingerprint(value)}>"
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


def fingerprint(value: object) -> str:
    """A hash of an object's state and code, and of the researcher's own code that it refers to."""
    try:
        return digest(_describe(value, {}))
    except RecursionError:
        raise PelicanError(
            f"{value!r:.80} refers to too much code to tell when it changes. Give it a module of "
            "its own, which imports only what it needs."
        ) from None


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


def _describe(value: Any, seen: dict[int, object]) -> Any:
    if value is None or isinstance(value, str | int | float | bytes | range | Path):
        return repr(value)
    if isinstance(value, np.ndarray):
        return digest(value)
    if id(value) in seen:
        return list(seen).index(id(value))
    seen[id(value)] = value  # kept alive, so that its id stays its own
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, list | tuple):
        return [_describe(item, seen) for item in value]
    if isinstance(value, Mapping):
        return _describe([item for item in value.items() if item[0] not in _BOOKKEEPING], seen)
    return _describe(_parts(value), seen)


def _parts(value: Any) -> object:
    """What an object is made of. An installed library's is known by its name and version."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, ModuleType):
        own = _is_researchers(value.__name__)
        public = {name: item for name, item in vars(value).items() if not name.startswith("__")}
        return public if own else (value.__name__, getattr(value, "__version__", None))
    if isinstance(value, type | FunctionType) and not _is_researchers(value.__module__):
        package = sys.modules.get(value.__module__.partition(".")[0])
        return value.__module__, value.__qualname__, str(getattr(package, "__version__", ""))
    if isinstance(value, type):
        return value.__qualname__, value.__bases__, vars(value)
    if isinstance(value, FunctionType):
        known = value.__globals__
        used = {name: known[name] for name in _names(value.__code__) if name in known}
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, property):
        return value.fget
    if hasattr(value, "__wrapped__"):  # a static method, a class method or a cached function
        return value.__wrapped__
    if hasattr(value, "tolist"):  # a tensor or a NumPy number
        return value.tolist()
    shown = re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
    return type(value), getattr(value, "__dict__", None) or shown


def _names(code: CodeType) -> list[str]:
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in _names(part))
    return [*code.co_names, *inner]


def _is_researchers(module: str) -> bool:
    if module == "__main__" or module not in sys.modules:
        return True
    file = getattr(sys.modules[module], "__file__", None)
    if file is None:
        return False
    if any(map(Path(file).is_relative_to, _INSTALLED)):
        return False
    return not any(map(_holds_packages, Path(file).parents[: module.count(".") + 2]))


@functools.cache
def _holds_packages(folder: Path) -> bool:
    """Whether pip has installed into this folder, whatever it is called."""
    return any(folder.glob("*.dist-info"))
