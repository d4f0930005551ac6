"""Tell how long a run will take, from its first steps."""

import sys
import time

import numpy as np
from tqdm import tqdm

from pelican_lib.hardware import describe
from pelican_lib.settings.hardware import InferencePrecision
from pelican_lib.training.settings import TrainingSettings

TIMED_STEPS = 3  # at least: the first also warms the device up
TIMED_SECONDS = 5


class Forecast:
    """Announces the time left, once it has seen enough steps."""

    def __init__(self, settings: TrainingSettings, step: int, products: InferencePrecision) -> None:
        self.settings, self.step, self.products = settings, step, products
        self.times: list[float] | None = [time.perf_counter()]

    def tick(self) -> None:
        """Note that a step has ended."""
        self.step += 1
        if self.times is not None:
            self.times.append(time.perf_counter())
            if len(self.times) > TIMED_STEPS and self.times[-1] - self.times[0] > TIMED_SECONDS:
                each = float(np.median(np.diff(self.times)))
                announce(self.settings, each, self.step, self.products)
                self.times = None


def announce(
    settings: TrainingSettings,
    step_seconds: float,
    step: int,
    products: InferencePrecision | None = None,
) -> None:
    """Say how long a long run has to go."""
    if (seconds := step_seconds * (settings.steps - step)) >= 120:
        hardware = describe(settings.device, products or settings.precision)
        tqdm.write(f"Training will take about {duration(seconds)} ({hardware}).", file=sys.stderr)


def duration(seconds: float) -> str:
    """A length of time in round words."""
    for unit, size, least in (("days", 86_400, 4), ("hours", 3600, 3), ("minutes", 60, 2)):
        if seconds >= least * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
