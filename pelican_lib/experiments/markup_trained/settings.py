"""The settings of ``markup-trained``."""

from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from pelican_lib.markup.sums import MAX_DIGITS
from pelican_lib.markup.task import TaskName
from pelican_lib.markup.terse import Lettering
from pelican_lib.markup.variants import Variant
from pelican_lib.settings import ExperimentSettings
from pelican_lib.training.settings import TrainingSettings


class Settings(ExperimentSettings, TrainingSettings):
    """One model for each variant. All of them have the same size, steps and tokens."""

    EXPERIMENT: ClassVar[str] = "markup-trained"
    PLUGINS: ClassVar[tuple[str, ...]] = ("recipe", "task")
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "steps": 4,
            "width": 16,
            "heads": 2,
            "layers": 2,
            "problems": 3,
            "lengths": (5, 6),
        },
        "quick": {"variants": (Variant.BOTH,), "problems": 50},
        # Long enough for the variants without a rationale to learn the training lengths too.
        "full": {"steps": 6000, "learning_rate": 0.008, "eval_every": 1000, "compile": True},
        "paper": {
            "steps": 20_000,
            "width": 128,
            "batch_size": 64,
            "problems": 1000,
            "compile": True,
        },
    }

    task: TaskName = Field(
        "addition", description="`addition`, `scan`, or a `Task` of your own as `module:Class`."
    )
    variants: tuple[Variant, ...] = Field(
        tuple(Variant), min_length=1, description="A model is trained for each."
    )
    lettering: Lettering = Field(
        "jumps",
        description="The letters of training sums: `fixed` from A as in the paper, from a random "
        "`offset`, or with random `jumps` too. The test always starts at A.",
    )
    training_digits: int = Field(5, ge=2, le=20, description="The longest number in training.")
    training_length: int | None = Field(
        None, ge=1, le=1000, description="Your own task's longest. By default `training_digits`."
    )
    lengths: tuple[int, ...] = Field(
        (4, 5, 6, 7, 8, 10, 12, 14), min_length=1, description="The test's lengths, as in digits."
    )
    problems: int = Field(200, ge=1, le=100_000, description="Test problems of each length.")
    heads: int = Field(4, ge=1, description="Attention heads in a block.")
    steps: int = Field(1200, ge=1, description="Optimizer steps.")
    batch_size: int = Field(
        16, ge=1, description="Examples in a step with both aids. Shorter variants get more."
    )
    learning_rate: float | None = Field(0.015, gt=0, description="The peak rate.")
    decay_share: float = Field(
        0.6, ge=0, le=1, description="The last share of the steps, over which the rate falls to 0."
    )
    eval_every: int = Field(300, ge=1, description="Steps between evaluations.")
    compile: bool = Field(False, description="Use `torch.compile` where it works.")

    @model_validator(mode="after")
    def _lengths_are_possible(self) -> Self:
        if not all(1 <= length <= MAX_DIGITS for length in self.lengths):
            raise ValueError(f"Each of 'lengths' must be from 1 to {MAX_DIGITS} digits")
        if self.training_length and self.task in ("addition", "scan"):
            raise ValueError("The setting 'training_length' is for a task of your own")
        return self

    @property
    def longest_trained(self) -> int:
        """The greatest length that is drawn for training."""
        return self.training_length or self.training_digits

    @property
    def alphabet(self) -> int:
        """The count of letters: enough for the longest sum and its last carry."""
        return max(*self.lengths, self.training_digits) + 1
