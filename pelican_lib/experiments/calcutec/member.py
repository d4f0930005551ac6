"""What the probes share: settings that name one model of the study, and a study of such models."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from pydantic import Field, field_validator

from pelican_lib.experiments.calcutec import trials
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.experiments.calcutec.study import SMALL_WORLD, STUDY
from pelican_lib.records import Record
from pelican_lib.settings import ExperimentSettings, suggestion
from pelican_lib.studies.study import Study, Variant


class MemberSettings(ExperimentSettings):
    """Which model of the study. ``seed`` is the model's number there."""

    variant: str = Field(
        SMALL_WORLD, description="A model of the study, such as `unstable` or `study`."
    )

    @field_validator("variant")
    @classmethod
    def _is_in_the_study(cls, name: str) -> str:
        if name not in STUDY.variants:
            raise ValueError(f"There is no model {name!r}. {suggestion(name, STUDY.variants)}")
        return name

    def of_model(self) -> ModelSettings:
        """The settings of its run. ``smoke`` takes the variant's pronouns alone."""
        model = STUDY.settings_for(self.variant, self.seed)
        if self.profile == "smoke":
            return ModelSettings(profile="smoke", seed=self.seed, pronouns=model.pronouns)
        return model

    def model_facts(self, model: Any) -> dict[str, int]:
        """What a probe's record says of the model's size."""
        return {"atoms": self.of_model().atoms, "parameters": model.num_parameters()}


def study_of(
    settings: type[MemberSettings],
    *variants: str,
    read: Callable[[Record], pd.DataFrame] | None = None,
) -> Study:
    """A probe's study: one run for each seed of these variants."""
    probed = {}
    for name in variants:
        model = STUDY.variant(name)
        probed[name] = Variant(model.label, {"variant": name}, model.seeds, slow=model.slow)
    return Study(settings, probed, read, trials.describe)


def read_with(column: str) -> Callable[[Record], pd.DataFrame]:
    """A reader of outcomes that have the same prompts once for each value of a column."""

    def read(record: Record) -> pd.DataFrame:
        world = f"{record.settings['variant']} {record.settings['seed']}"
        parts = [trials.tidy(rows, world) for _, rows in record["outcomes"].groupby(column)]
        return pd.concat(parts)

    return read
