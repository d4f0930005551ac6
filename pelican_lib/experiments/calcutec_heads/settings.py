"""The settings of a search for the heads that match a query to a demonstration."""

from typing import Any, ClassVar

from pydantic import Field

from pelican_lib.settings import ExperimentSettings


class Settings(ExperimentSettings):
    """Which model, and how many prompts."""

    EXPERIMENT: ClassVar[str] = "calcutec-heads"
    FILES: ClassVar[tuple[str, ...]] = ("source",)
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {"tasks": 2, "queries": 4},
        "quick": {"tasks": 12, "queries": 4},
    }

    source: str = Field(
        "", description="The folder of a run made with `save_model`. By default the book's model."
    )
    tasks: int = Field(24, ge=2, le=1000, description="Single tasks.")
    queries: int = Field(16, ge=4, le=1000, multiple_of=4, description="Prompts for a task.")
    ablated: int = Field(2, ge=1, description="How many heads to remove together.")
