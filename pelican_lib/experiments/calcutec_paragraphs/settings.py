"""The settings of a test with joined paragraphs."""

from typing import Any, ClassVar

from pydantic import Field

from pelican_lib.experiments.calcutec.member import MemberSettings


class Settings(MemberSettings):
    """Which model of the study, and how many tasks. ``seed`` is the model's number there."""

    EXPERIMENT: ClassVar[str] = "calcutec-paragraphs"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"tasks": 2}}

    tasks: int = Field(240, ge=2, le=1000, description="Single tasks, with 4 prompts each.")
