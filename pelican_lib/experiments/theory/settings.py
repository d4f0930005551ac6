"""What the theory chapters can vary."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from pelican_lib.settings import ExperimentSettings

MOST_DRAWS = 2_000_000
_FULL = {"prompts": 10_000, "random_worlds": 1000, "calcutec_tasks": 200}


class Settings(ExperimentSettings):
    """The paper has no experiment on the bound, so ``paper`` is the same as ``full``."""

    EXPERIMENT: ClassVar[str] = "theory"
    FILES: ClassVar[tuple[str, ...]] = ("world_file", "calcutec_record")
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {"prompts": 50, "random_worlds": 5, "calcutec_tasks": 2, "calcutec_examples": 8},
        "full": _FULL,
        "paper": _FULL,
    }

    world_file: str = Field(
        "", description="A file for `pelican bound`, whose world replaces the generated one."
    )
    latents: int = Field(50, ge=2, le=100_000, description="Latents in the generated world.")
    inputs: int = Field(12, ge=1, le=10_000, description="Inputs in the generated world.")
    target_prior: float = Field(
        0.002, ge=1e-300, lt=1, description="P(z*) there. The other latents share the rest."
    )
    label_noise: float = Field(
        0.02, ge=0, le=0.5, description="The chance there that a latent gives its other label."
    )
    delimiter: float = Field(
        0.95, gt=0, le=1, description="The chance there that the delimiter follows a label."
    )
    natural_prior: float = Field(
        0.9, gt=0, lt=1, description="The prior that `good` and `bad` have their usual sense."
    )
    flipped_prior: float = Field(
        1e-4, ge=1e-300, lt=1, description="The prior that they have the opposite sense."
    )
    examples: int = Field(40, ge=2, le=10_000, description="T, the examples in a sampled prompt.")
    prompts: int = Field(2000, ge=2, le=1_000_000, description="Prompts behind each mean.")
    random_worlds: int = Field(
        100, ge=1, le=100_000, description="Random worlds in which the proofs are checked."
    )
    calcutec_record: str = Field(
        "calcutec", description="A Calcutec record with a saved model: its name, or its folder."
    )
    calcutec_tasks: int = Field(
        20, ge=0, le=10_000, description="Calcutec tasks, with a prompt each. 0 leaves them out."
    )
    calcutec_examples: int = Field(
        32, ge=2, le=80, description="Examples in a Calcutec prompt, at six tokens each."
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.natural_prior + self.flipped_prior > 1:
            raise ValueError("'natural_prior' and 'flipped_prior' add up to more than 1")
        if self.prompts * self.examples > MOST_DRAWS:
            raise ValueError(
                f"'prompts' × 'examples' is {self.prompts * self.examples:,}, over the limit of "
                f"{MOST_DRAWS:,}"
            )
        return self
