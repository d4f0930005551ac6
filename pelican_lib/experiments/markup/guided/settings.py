"""The settings of ``markup-guided``."""

from typing import Any, ClassVar

from pydantic import Field

from pelican_lib.experiments.markup.settings import SMALLEST_MODEL, PromptingSettings
from pelican_lib.markup.variants import Variant


class Settings(PromptingSettings):
    """A local model, since a guide has to see the scores of the next token."""

    EXPERIMENT: ClassVar[str] = "markup-guided"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "model": SMALLEST_MODEL,
            "tasks": ("addition",),
            "variants": (Variant.NEITHER,),
            "problems": 1,
            "longest": 4,
            "retries": 1,
        },
        "quick": {"model": SMALLEST_MODEL, "tasks": ("scan",), "problems": 2, "retries": 4},
        "full": {},
        "paper": {"problems": 400},
    }

    variants: tuple[Variant, ...] = Field(
        (Variant.BOTH,), min_length=1, description="The ways to write the demonstrations."
    )
    retries: int = Field(
        8, ge=0, le=1000, description="How often one step is drawn again before the guide gives up."
    )
    temperature: float = Field(1.5, gt=0, description="The temperature of those draws.")
