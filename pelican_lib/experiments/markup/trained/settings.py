"""The settings of ``markup-trained``."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.sums import MAX_DIGITS
from pelican_lib.markup.tagged import Lettering
from pelican_lib.markup.task import TaskName
from pelican_lib.markup.variants import Variant
from pelican_lib.settings import ExperimentSettings
from pelican_lib.training.settings import TrainingSettings

# Chosen on the training commands alone, with training_length=15.
_SCAN = {"steps": 1200, "batch_size": 32, "learning_rate": 0.01, "weight_decay": 0.2}
_SCAN_PROFILES = {
    "quick": _SCAN | {"eval_every": 600},
    "full": _SCAN | {"eval_every": 600, "problems": 4000, "compile": False},
}


class Settings(ExperimentSettings, TrainingSettings):
    """One model for each variant. All of them have the same size, steps and tokens."""

    EXPERIMENT: ClassVar[str] = "markup-trained"
    PLUGINS: ClassVar[tuple[str, ...]] = ("recipe", "task")
    PARTS: ClassVar[str] = "variants"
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
    notation: Literal["tagged", "terse"] = Field(
        "tagged",
        description="Models are trained in `tagged`. A stored record may say `terse`.",
    )
    lettering: Lettering = Field(
        "jumps",
        description="The markup in training: `fixed` from A or 1 as in the paper, from a random "
        "`offset`, or with random `jumps` of the letters too. The test always starts at A or 1.",
    )
    training_digits: int = Field(5, ge=2, le=20, description="The longest number in training.")
    training_length: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Your own task's longest; by default `training_digits`. For SCAN, it splits "
        "the training commands at this many actions, and leaves the real test alone.",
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
    save_model: bool = Field(True, description="Put the trained models in the record's folder.")

    def __init__(self, /, **values: Any) -> None:
        if values.get("task") == "scan":
            defaults = _SCAN_PROFILES.get(values.get("profile") or "quick", {})
            values |= {name: v for name, v in defaults.items() if values.get(name) is None}
        super().__init__(**values)

    @model_validator(mode="after")
    def _lengths_are_possible(self) -> Self:
        if not all(1 <= length <= MAX_DIGITS for length in self.lengths):
            raise ValueError(f"Each of 'lengths' must be from 1 to {MAX_DIGITS} digits")
        if self.training_length and self.task == "addition":
            raise ValueError("Addition takes 'training_digits', and not 'training_length'")
        if self.task == "scan" and self.training_length not in (None, *range(8, 22)):
            raise ValueError("For SCAN, 'training_length' must be from 8 to 21 actions")
        return self

    @property
    def longest_trained(self) -> int:
        """The greatest length that is drawn for training."""
        usual = LONGEST_TRAINING_ANSWER if self.task == "scan" else self.training_digits
        return self.training_length or usual

    @property
    def alphabet(self) -> int:
        """The count of letters: enough for the longest sum and its last carry."""
        return max(*self.lengths, self.training_digits) + 1
