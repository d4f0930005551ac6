"""What a claim's test gathers from the records. Most tests are in ``comparisons``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pelican_lib.records import Record
from pelican_lib.studies.intervals import Estimate
from pelican_lib.studies.rules import (
    Decision,
)
from pelican_lib.studies.selection import NotRunError
from pelican_lib.studies.study import Scale, Study

Value = Estimate | float


def number(value: Value) -> float:
    """A value without its interval."""
    return value.value if isinstance(value, Estimate) else value


class CellValue(NamedTuple):
    """A cell of the paper's beside ours."""

    label: str
    paper: float
    ours: Estimate


@dataclass(frozen=True)
class Evidence:
    """What the records say. ``corrected`` is for a statement that fails, but can be repaired."""

    value: Value
    decision: Decision
    rule: str
    records: Sequence[Record]
    setting: str
    scale: Scale
    baselines: Mapping[str, Value] = field(default_factory=dict)
    cells: Sequence[CellValue] = ()
    seeds: int | None = None
    note: str = ""
    corrected: bool = False


class Test(Protocol):
    """How a claim is put to the records."""

    @property
    def rule(self) -> object:
        """What decides it. ``str`` of it says so in words."""

    def evidence(self) -> Evidence:
        """Raises ``NotRunError`` until the records exist."""

    def commands(self) -> list[str]:
        """What would make them."""


class Found(NamedTuple):
    """What a ``Check`` found. The fields are those of ``Evidence``."""

    value: Value
    decision: Decision
    setting: str
    baselines: Mapping[str, Value] = {}
    note: str = ""
    corrected: bool = False


@dataclass(frozen=True)
class Check:
    """A test that is no accuracy, such as an exact computation. ``find`` reads the records."""

    study: Study
    variant: str
    rule: object
    find: Callable[[Sequence[Record]], Found]
    scale: Scale = "paper"

    def commands(self) -> list[str]:
        """The commands of the variant."""
        return self.study.commands(self.variant)

    def evidence(self) -> Evidence:
        """Whatever ``find`` makes of the variant's records."""
        if not (records := self.study.runs(self.variant)):
            raise NotRunError(self.variant)
        found = self.find(records)._asdict()
        seeds = len(records) if self.study.trained else None
        needed = self.study.fewest_seeds(self.variant)
        if len(records) < needed:
            found["decision"] = Decision(None, f"A verdict needs {needed} training seeds")
        return Evidence(
            **found, rule=str(self.rule), records=records, scale=self.scale, seeds=seeds
        )
