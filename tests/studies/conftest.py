from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

from pelican_lib.records.writing import save_record
from pelican_lib.settings import ExperimentSettings
from pelican_lib.studies.study import Study, Variant


class Toy(ExperimentSettings):
    EXPERIMENT: ClassVar = "toy"
    PARTS: ClassVar = "arms"
    PROFILES: ClassVar = {"full": {"steps": 500}}
    steps: int = 1
    width: int = 8
    arms: tuple[str, ...] = ("a", "b")
    device: str = "cpu"


VARIANTS = {
    "quick": Variant("a quick model", seeds=5),
    "slow": Variant("a slow model", {"width": 64}, seeds=3, slow=True),
    "paper": Variant("the paper's model", {"width": 768}, seeds=3, slow=True, scale="paper"),
}


@pytest.fixture
def study(mine):
    return Study(Toy, VARIANTS, lambda record: record["outcomes"])


@pytest.fixture
def save(study, mine, monkeypatch):
    """Records a run for each seed. ``a=[90, 80]`` is how many of 100 problems arm a has right."""
    monkeypatch.setattr("pelican_lib.records.writing.provenance", lambda: {"created": ""})

    def save(variant, *, first=0, changes=None, precision=None, into=mine, own=None, **arms):
        problems = pd.DataFrame({"problem": range(100), "rule": np.arange(100) < 50})
        problems["half"] = problems["problem"] % 2
        for seed, counts in enumerate(zip(*arms.values(), strict=True), first):
            parts = [
                problems.assign(arm=arm, credit=problems["problem"] < count)
                for arm, count in zip(arms, counts, strict=True)
            ]
            save_record(
                study.settings_for(variant, seed).replace(arms=tuple(arms), **changes or {}),
                {"outcomes": pd.concat(parts)},
                fingerprint="",
                facts={"trained_on": {"precision": precision}} if precision else {},
                out=into / f"{len([*into.glob('*')]):03}",
                own=own,
            )

    return save
