"""Settings that name one model of the study, for the experiments that look into it."""

from pydantic import Field, field_validator

from pelican_lib.experiments.calcutec import study
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.settings import ExperimentSettings, suggestion


class MemberSettings(ExperimentSettings):
    """Which model of the study. ``seed`` is the model's number there."""

    variant: str = Field("main", description="A model of the study, such as `unstable` or `study`.")

    @field_validator("variant")
    @classmethod
    def _is_in_the_study(cls, name: str) -> str:
        if name not in study.VARIANTS:
            raise ValueError(f"There is no model {name!r}. {suggestion(name, study.VARIANTS)}")
        return name

    def of_model(self) -> ModelSettings:
        """The settings of its run. ``smoke`` takes the variant's pronouns alone."""
        model = study.settings_for(self.variant, self.seed)
        if self.profile == "smoke":
            return ModelSettings(profile="smoke", seed=self.seed, pronouns=model.pronouns)
        return model
