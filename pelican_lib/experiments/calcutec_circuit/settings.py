"""The settings of a search for the heads that carry a pronoun's meaning."""

from typing import Any, ClassVar

from pydantic import Field

from pelican_lib.experiments.calcutec.member import MemberSettings
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings


class Settings(MemberSettings):
    """Which model of the study, and how many texts. ``seed`` is the model's number there."""

    EXPERIMENT: ClassVar[str] = "calcutec-circuit"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"tasks": 2, "documents": 8}}

    eval_every: int | None = Field(
        None, ge=1, description="Steps between checkpoints. By default the variant's own."
    )
    points: int = Field(12, ge=2, description="The most checkpoints to patch; more of them early.")
    tasks: int = Field(48, ge=2, le=1000, description="Single tasks, with 4 prompts each.")
    documents: int = Field(192, ge=4, le=10_000, description="Documents that it never read.")

    def of_model(self) -> ModelSettings:
        """The settings of the run to patch: the variant's own, if that keeps the checkpoints."""
        model = super().of_model()
        every = self.eval_every or model.eval_every
        if model.keep_checkpoints and every == model.eval_every:
            return model
        return model.replace(keep_checkpoints=True, probe_tasks=0, eval_every=every)
