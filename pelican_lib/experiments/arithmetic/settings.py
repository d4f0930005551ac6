"""Settings of the arithmetic experiment."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from pelican_lib.arithmetic.corpora import Objective
from pelican_lib.arithmetic.settings import TaskSettings
from pelican_lib.settings import ExperimentSettings
from pelican_lib.training.settings import TrainingSettings

# `equal-tokens` is single-step data again, trained until it has read as many tokens as multi-step.
# `merge-any` is multi-step data in which a step can absorb any earlier one, not just the last.
Arm = Literal["multi-step", "single-step", "coverage", "equal-tokens", "merge-any"]

MAIN_ARMS: tuple[Arm, ...] = ("multi-step", "single-step")
ALL_ARMS: tuple[str, ...] = (*MAIN_ARMS, "coverage", "equal-tokens", "merge-any")
_SMALL_TASK = {"modulus": 8, "numbers": 4, "low_range": (0, 4), "high_range": (3, 7)}


class Settings(ExperimentSettings, TaskSettings, TrainingSettings):
    """The task, and one way of training that every arm shares."""

    EXPERIMENT: ClassVar[str] = "arithmetic"
    PLUGINS: ClassVar[tuple[str, ...]] = ("recipe",)
    PARTS: ClassVar[str] = "arms"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": _SMALL_TASK
        | {"examples": 200, "test_examples": 60, "width": 16, "layers": 1}
        | {"steps": 6, "eval_every": 3, "compile": False},
        "quick": _SMALL_TASK
        | {"examples": 20_000, "test_examples": 2000, "layers": 3, "heads": 4}
        | {"steps": 3000, "batch_size": 64, "decay_share": 0.6, "weight_decay": 0.1}
        | {"learning_rate": 0.006, "eval_every": 250},
        "full": {"arms": ALL_ARMS, "heads": 4, "batch_size": 128, "objective": "every-token"}
        | {"steps": 10_000, "decay_share": 0.6, "weight_decay": 0.1, "eval_every": 500},
        # 15 epochs of GPT-2 small, with the defaults of transformers' Trainer.
        "paper": {"recipe": "paper", "width": 768, "layers": 12, "heads": 12, "batch_size": 64}
        | {"steps": 18_750, "warmup_steps": 0, "decay_share": 1.0, "eval_every": 1250}
        | {"objective": "every-token"},
    }

    arms: tuple[Arm, ...] = Field(MAIN_ARMS, min_length=1, description="The models to train.")
    window: int = Field(
        72, ge=1, description="The tokens that a local layer can see: by default a whole example."
    )
    objective: Objective = Field(
        "results",
        description="The loss covers the `results` alone, the `operands` too, the `signs` too, "
        "or `every-token`.",
    )
    save_model: bool = Field(True, description="Put the trained models in the record's folder.")
