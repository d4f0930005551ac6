"""The settings of ``markup-rescored``."""

from typing import ClassVar

from pelican_lib.settings import ExperimentSettings


class Settings(ExperimentSettings):
    """Every profile reads all nine files, which takes seconds. Nothing is drawn at random."""

    EXPERIMENT: ClassVar[str] = "markup-rescored"
