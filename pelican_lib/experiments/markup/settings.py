"""The settings of ``markup``."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pelican_lib.inference.server_settings import ServerSettings
from pelican_lib.markup.sums import MAX_DIGITS
from pelican_lib.markup.task import TaskName
from pelican_lib.markup.variants import Variant
from pelican_lib.settings import ExperimentSettings
from pelican_lib.settings.hardware import HardwareSettings

SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class PromptingSettings(ExperimentSettings, HardwareSettings):
    """Which model is asked which problems."""

    FILES: ClassVar[tuple[str, ...]] = ("model",)
    PLUGINS: ClassVar[tuple[str, ...]] = ("tasks",)
    PARTS: ClassVar[str] = "variants"

    model: str = Field(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        min_length=1,
        description="A causal model on the Hugging Face hub or in a folder, or a server's model.",
    )
    tasks: tuple[TaskName, ...] = Field(
        ("scan", "addition"),
        min_length=1,
        description="`scan`, `addition`, or a `Task` of your own as `module:Class`.",
    )
    variants: tuple[Variant, ...] = Field(
        tuple(Variant), min_length=1, description="The ways to write the demonstrations."
    )
    problems: int = Field(50, ge=1, le=100_000, description="Test problems of each task.")
    shortest: int = Field(4, ge=1, le=MAX_DIGITS, description="The fewest digits of a number.")
    longest: int = Field(14, ge=1, le=MAX_DIGITS, description="The most digits of a number.")
    rename: bool = Field(False, description="Give SCAN made-up words, drawn from the seed.")
    max_new_tokens: int | None = Field(
        None, ge=1, description="By default, somewhat more than the longest right completion needs."
    )

    @model_validator(mode="after")
    def _lengths_are_in_order(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"'shortest' ({self.shortest}) is above 'longest' ({self.longest})")
        return self


class Settings(PromptingSettings, ServerSettings):
    """A model, local unless ``server`` or ``llama_cpp`` is set, and the prompts to try."""

    EXPERIMENT: ClassVar[str] = "markup"
    FILES: ClassVar[tuple[str, ...]] = ("model", "prompt_file")
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "model": SMALLEST_MODEL,
            "tasks": ("addition",),
            "variants": (Variant.NEITHER,),
            "problems": 2,
        },
        "quick": {
            "model": SMALLEST_MODEL,
            "tasks": ("scan",),
            "variants": (Variant.BOTH, Variant.NEITHER),
            "problems": 4,
        },
        "full": {},
        "paper": {"problems": 400, "max_requests": 6000},
    }

    wording: Literal["ours", "authors"] = Field(
        "ours",
        description="`authors` downloads their prompts, and runs the variants that have one.",
    )
    prompt_file: str = Field(
        "", description="A text file of worked examples. Its task and variant are read from it."
    )
    probes: int = Field(
        1, ge=0, description="Steps of each problem that are also asked for after a right prefix."
    )
    llama_cpp: Literal["", "f32", "f16", "q8_0", "q4_0"] = Field(
        "", description="Serve the model with llama.cpp, with weights of this kind."
    )

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
        if self.server and self.llama_cpp:
            raise ValueError("Set 'server' or 'llama_cpp', not both")
        if self.endpoint == "chat" and not (self.server or self.llama_cpp):
            raise ValueError("The 'endpoint' chat needs a 'server'")
        if self.wording == "authors" and (self.prompt_file or self.rename):
            raise ValueError("The authors' 'wording' goes with neither 'prompt_file' nor 'rename'")
        return self
