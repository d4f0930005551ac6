"""Typed settings: the one place that checks what papermill, the command line and Python pass."""

import ast
import difflib
import itertools
import shlex
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from pelican_lib.errors import PelicanError

Profile = Literal["smoke", "quick", "full", "paper"]

# These change the speed, the rounding or what is kept. A profile is only a set of defaults.
_INCIDENTAL = (
    "compile",
    "concurrency",
    "device",
    "keep_checkpoints",
    "max_requests",
    "micro_batch_tokens",
    "precision",
    "profile",
    "save_model",
    "workers",
)


class Checked(BaseModel):
    """A frozen group of settings that refuses unknown names and ill-typed values."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        protected_namespaces=(),
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = [_explain(problem, type(self).model_fields) for problem in error.errors()]
            raise PelicanError(" ".join(problems)) from None

    @field_validator("*", mode="before")
    @classmethod
    def _read_loose_value(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = {get_origin(kind) or kind for kind in (annotation, *get_args(annotation))}
        if isinstance(value, bool) and bool not in kinds:
            raise ValueError("it is not a true-or-false setting")
        if tuple in kinds and isinstance(value, str):  # papermill passes 0,1 as text
            return [item.strip() for item in value.strip("[]() ").split(",") if item.strip()]
        if tuple in kinds and value is not None and not isinstance(value, Iterable):
            return [value]
        return value

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some values changed."""
        return type(self)(**{**dict(self), **changes})


class ExperimentSettings(Checked):
    """What every experiment takes. ``PROFILES`` holds each profile's changes to the defaults."""

    EXPERIMENT: ClassVar[str]
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {}
    FILES: ClassVar[tuple[str, ...]] = ()
    """The settings that may name a file or a folder, whose content is part of a run's identity."""
    PLUGINS: ClassVar[tuple[str, ...]] = ()
    """Those that may name a researcher's own code."""
    PARTS: ClassVar[str] = ""
    """The list whose items can be run apart and read together, such as a run's arms."""

    profile: Profile = Field("quick", description="The set of defaults.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds everything that is drawn at random.")

    def __init__(self, /, **values: Any) -> None:
        """Fill in from the profile whatever is left out or ``None``."""
        given = {k: v for k, v in values.items() if v is not None or k not in _fields(self)}
        super().__init__(**{**self.PROFILES.get(str(given.get("profile", "quick")), {}), **given})

    def parts(self) -> list[str]:
        """The items of ``PARTS``. A run that has none is one nameless part."""
        return [str(part) for part in getattr(self, self.PARTS)] if self.PARTS else [""]

    def essentials(self) -> dict[str, Any]:
        """The values that say what is being measured, whatever the machine and the parts."""
        values, ignored = self.model_dump(mode="json"), {*_INCIDENTAL, self.PARTS}
        if not values.get("patience"):  # then evaluations only draw the curve, and never end a run
            ignored.add("eval_every")
        return {name: value for name, value in values.items() if name not in ignored}

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read a notebook's parameters, papermill's included.

        Args:
            namespace: The notebook's ``globals()``.

        Returns:
            The checked settings.

        Example:
            >>> from pelican_lib.experiments.calcutec.settings import Settings
            >>> profile, seed = "smoke", 1
            >>> Settings.from_notebook(globals()).seed
            1
        """
        names = _parameter_names(namespace.get("In", ())) or set(cls.model_fields)
        return cls(**{name: namespace[name] for name in names if name in namespace})

    def command(self) -> str:
        """The ``pelican run`` command that has these settings."""
        values, given = self.model_dump(mode="json"), {"profile": self.profile}
        # One value can change another's default, so add those that differ until none does.
        while True:
            found = type(self)(**given).model_dump(mode="json")
            if not (more := {k: v for k, v in values.items() if k not in given and v != found[k]}):
                break
            given |= more
        words = ["pelican", "run", self.EXPERIMENT, "--profile", given.pop("profile")]
        for name in filter(given.__contains__, values):
            value = values[name]
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            words += ["--set", f"{name}={text}"]
        return shlex.join(words)


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Turn the command line's ``KEY=VALUE`` words into a dictionary."""
    values: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise PelicanError(f"A setting is written KEY=VALUE, not {assignment!r}.")
        values[name.strip()] = value
    return values


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = sorted(known)
    close = difflib.get_close_matches(word, names, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names)}."


def _fields(settings: BaseModel) -> Mapping[str, Any]:
    return type(settings).model_fields


def _explain(problem: Mapping[str, Any], known: Iterable[str]) -> str:
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if not problem["loc"]:
        return f"{reason}."
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return f"There is no setting {name!r}. {suggestion(name, known)}"
    if problem["type"] == "missing":
        return f"The setting {name!r} needs a value."
    return f"The setting {name!r} can't be {problem['input']!r}: {reason[0].lower()}{reason[1:]}."


def _parameter_names(history: Iterable[str]) -> set[str]:
    """The names that the latest run of parameter cells assigned.

    papermill only warns of a name that it doesn't know. Its injected cell starts with the same
    comment as ours, so the kernel's history shows us every name that was passed.
    """

    def is_parameters(cell: str) -> bool:
        return cell.startswith("# Parameters")

    latest_first = itertools.dropwhile(lambda cell: not is_parameters(cell), list(history)[::-1])
    return {
        node.id
        for cell in itertools.takewhile(is_parameters, latest_first)
        for node in ast.walk(ast.parse(cell))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
