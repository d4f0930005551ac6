"""Settings of the verbalizer comparison."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pelican_lib.settings import ExperimentSettings
from pelican_lib.settings.hardware import InferenceSettings

PAPER_MODEL = "openai-community/gpt2-large"
PAPER_SHOTS = 16
EVERY_ROW = 200_000  # the most that a file may have

DatasetName = Literal["sst2", "cr", "mr", "subj"]
Control = Literal["crossed", "words", "shuffled", "shots", "newlines", "endings"]


class Settings(ExperimentSettings, InferenceSettings):
    """Which model classifies which sentences, and with which prompts."""

    EXPERIMENT: ClassVar[str] = "verbalizers"
    FILES: ClassVar[tuple[str, ...]] = ("model", "train", "test")
    PARTS: ClassVar[str] = "datasets"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {"datasets": ("sst2",), "limit": 4, "draws": (13, 21), "templates": 1, "shots": 2},
        "quick": {"datasets": ("sst2",), "limit": 30, "templates": 1},
        # Most of the noise is between draws, so many small ones decide more than a few large.
        "full": {"model": PAPER_MODEL, "draws": tuple(range(1, 37)), "templates": 1}
        | {"limit": 24, "fresh_queries": True, "controls": ("crossed",)},
        "paper": {"model": PAPER_MODEL},
    }

    model: str = Field(
        "openai-community/gpt2",
        min_length=1,
        description=f"A causal language model's name or folder. On the public data, `{PAPER_MODEL}`"
        " turns the `quick` profile into `paper`.",
    )
    datasets: tuple[DatasetName, ...] = Field(
        ("sst2", "cr", "mr", "subj"), min_length=1, description="The public data sets to run."
    )
    shots: int = Field(PAPER_SHOTS, ge=0, le=256, description="Demonstrations in a prompt.")
    limit: int = Field(
        EVERY_ROW,
        ge=1,
        description="The most test rows of a data set to classify, drawn at random. Your own file "
        "is classified whole unless you set this.",
    )
    fresh_queries: bool = Field(
        False,
        description="Give each draw `limit` test rows of its own, not the same ones. It is off "
        "if you set `limit` alone.",
    )
    draws: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = Field(
        (13, 21, 42, 87, 100),
        min_length=1,
        max_length=100,
        description="The demonstration seeds: one set of demonstrations is drawn for each.",
    )
    templates: int = Field(
        4,
        ge=1,
        le=4,
        description="How many of the four direct templates go with each draw. They take turns.",
    )
    controls: tuple[Control, ...] = Field(
        (),
        description="`crossed` swaps words and templates, `words` adds names and rare words, "
        "`shuffled` mixes up the demonstrations' labels, `shots` adds `shot_counts`, "
        "`newlines` puts each example on its own line, and `endings` also scores the template's "
        "words after the verbalizer.",
    )
    shot_counts: tuple[Annotated[int, Field(ge=0, le=256)], ...] = Field(
        (0, 4, 8), max_length=20, description="The other points of the curve over shots."
    )
    train: str | None = Field(None, description="Your own file to draw demonstrations from.")
    test: str | None = Field(None, description="Your own file to classify.")
    text_column: str | None = Field(None, description="The header or number of their sentences.")
    label_column: str | None = Field(None, description="The header or number of their labels.")
    encoding: str | None = Field(None, description="Their encoding, if they are not Unicode.")
    verbalizers: tuple[str, ...] = Field(
        (),
        description="Task words for your classes, in the labels' sorted order or as `LABEL=WORD`. "
        "Without them the labels themselves are used.",
    )

    def __init__(self, /, **values: Any) -> None:
        if values.get("train"):
            if values.get("limit") is None:
                values["limit"] = EVERY_ROW
        elif values.get("model") == PAPER_MODEL and values.get("profile") in (None, "quick"):
            values["profile"] = "paper"
        if values.get("limit") is not None and values.get("fresh_queries") is None:
            values["fresh_queries"] = False
        super().__init__(**values)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if bool(self.train) != bool(self.test):
            raise ValueError("Your own data needs both 'train' and 'test'")
        for name in ("text_column", "label_column", "verbalizers", "encoding"):
            if getattr(self, name) and not self.train:
                raise ValueError(f"The setting {name!r} is for your own 'train' and 'test' files")
        for name in ("datasets", "draws"):
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise ValueError(f"The setting {name!r} has the same value twice")
        return self
