"""The settings of a survey of one world. Every profile but `smoke` takes the paper's world."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.settings import ExperimentSettings


class Settings(ExperimentSettings, CorpusSettings):
    """The corpus, and how many prompts the baselines answer."""

    EXPERIMENT: ClassVar[str] = "calcutec-corpus"
    PLUGINS: ClassVar[tuple[str, ...]] = ("perturbations",)
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "atoms": 40,
            "rules_per_atom": 3,
            "min_depth": 3,
            "documents": 50,
            "tasks": 2,
            "queries": 4,
        },
        "quick": {"documents": 3000, "tasks": 10, "queries": 8},
    }

    pronouns: Literal["stable"] = Field("stable", description="The survey finds topics by these.")
    tasks: int = Field(50, ge=1, le=1000, description="Tasks of each kind.")
    queries: int = Field(20, ge=4, le=1000, multiple_of=4, description="4-shot prompts for a task.")
