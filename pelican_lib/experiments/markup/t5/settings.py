"""The settings of ``markup-t5``."""

from typing import Any, ClassVar

from pydantic import Field

from pelican_lib.settings import ExperimentSettings
from pelican_lib.settings.hardware import HardwareSettings

_SMALL = {"model": "google-t5/t5-small", "epochs": 1}


class Settings(ExperimentSettings, HardwareSettings):
    """The defaults are the paper's, but for the batch size and the rate, which it leaves out."""

    EXPERIMENT: ClassVar[str] = "markup-t5"
    FILES: ClassVar[tuple[str, ...]] = ("model",)
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": _SMALL | {"examples": 12, "batch_size": 4, "problems": 1},
        "quick": _SMALL | {"examples": 2000, "batch_size": 16, "problems": 10},
        "full": _SMALL | {"epochs": 3},
        "paper": {},
    }

    model: str = Field(
        "google-t5/t5-base", min_length=1, description="An encoder-decoder, by name or folder."
    )
    examples: int = Field(100_000, ge=1, le=10**7, description="Sums of 2 to 5 digits to train on.")
    epochs: int = Field(10, ge=1, description="Passes over them.")
    batch_size: int = Field(128, ge=1, description="Sums in a step on each device.")
    learning_rate: float = Field(3e-4, gt=0, description="AdamW's starting rate.")
    dropout: bool = Field(
        True, description="Keep the model's dropout. One pass over the sums is faster without it."
    )
    problems: int = Field(200, ge=1, le=100_000, description="Test sums of each length.")
