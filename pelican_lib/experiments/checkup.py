"""``pelican check``: does this machine train as a CPU does, and how long will it take?"""

from typing import Any

import numpy as np
import pandas as pd

from pelican_lib import hardware
from pelican_lib.experiments import catalogue
from pelican_lib.progress import progress
from pelican_lib.training import trial
from pelican_lib.training.forecast import duration
from pelican_lib.training.settings import TrainingSettings

PROFILES = ("quick", "full", "paper")
STEPS = 12
TOLERANCE = 0.05  # in nats of loss, and in probability; half precision stays well within it


def check() -> list[dict[str, Any]]:
    """A row for each experiment that trains a model."""
    trained = [
        name
        for name, each in catalogue.every().items()
        # The others' stages may import packages that an offline image lacks.
        if issubclass(each.settings, TrainingSettings) and hasattr(each.stages, "sample")
    ]
    return [compare(name) | {"profiles": speeds(name)} for name in progress(trained, "Checking")]


def compare(experiment: str) -> dict[str, Any]:
    """Train on the best device, and in fp32 on the CPU with each batch split into small passes."""
    sample = _sample(experiment, "quick")
    here = trial.learn(sample, STEPS)
    plain = trial.learn(sample, STEPS, device="cpu", precision="fp32", micro_batch_tokens=512)
    finite = len(here.losses) == STEPS and all(np.isfinite(part).all() for part in here)
    gaps = [float(abs(a - b).max()) if finite else None for a, b in zip(here, plain, strict=True)]
    close = all(gap is not None and gap < TOLERANCE for gap in gaps)
    return {
        "experiment": experiment,
        "device": hardware.describe(),
        "ok": bool(close and here.losses[-1] < here.losses[0] - TOLERANCE),
        "loss": float(here.losses[-1]) if finite else None,
        "cpu_loss": float(plain.losses[-1]),
        "loss_difference": gaps[0],
        "output_difference": gaps[1],
    }


def speeds(experiment: str) -> dict[str, dict[str, float]]:
    """Each profile's tokens a second, and the seconds that all of its training would take."""
    found = {}
    for profile in PROFILES:
        sample = _sample(experiment, profile)
        speed = trial.tokens_a_second(sample, hardware.choose_device().type == "cuda")
        sequences = sample.models * sample.settings.steps * sample.settings.batch_size
        seconds = sequences * sample.data.lengths.mean() / speed
        found[profile] = {"tokens_per_second": round(speed), "seconds": round(seconds)}
    return found


def describe(rows: list[dict[str, Any]]) -> str:
    """The rows as two tables."""
    agreement = pd.DataFrame(rows).drop(columns=["device", "profiles"])
    times = pd.DataFrame(
        {"experiment": row["experiment"], "profile": profile}
        | {"tokens a second": f"{x['tokens_per_second']:,}", "training": duration(x["seconds"])}
        for row in rows
        for profile, x in row["profiles"].items()
    )
    return "\n\n".join(
        [
            f"{STEPS} steps on {rows[0]['device']}, against the same steps in fp32 on the CPU:",
            agreement.to_string(index=False, float_format="{:.4f}".format),
            "Estimates, before compiling and without the tests:",
            times.to_string(index=False),
        ]
    )


def _sample(experiment: str, profile: str) -> trial.Sample:
    settings = catalogue.settings_for(experiment, {"profile": profile})
    return catalogue.find(experiment).stages.sample(settings)
