import json

import pytest

from pelican_lib.experiments import checkup
from pelican_lib.training import trial
from pelican_lib.training.learner import Learner


@pytest.mark.parametrize("device", ["best", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_the_best_device_agrees_with_the_cpu(device):
    row = checkup.compare("arithmetic")
    assert row["ok"]
    assert row["loss"] == pytest.approx(row["cpu_loss"], abs=0.05)


@pytest.mark.parametrize("fault", [0.0, float("nan")])
def test_a_device_that_learns_nothing_or_overflows_fails(monkeypatch, fault):
    sound = Learner._summed_loss

    def faulty(self, batch):
        return sound(self, batch) * (fault if self.settings.device == "auto" else 1)

    monkeypatch.setattr(Learner, "_summed_loss", faulty)
    row = checkup.compare("markup-trained")
    assert not row["ok"]
    json.dumps(row, allow_nan=False)


def test_a_profiles_time_is_its_tokens_over_the_speed(monkeypatch):
    monkeypatch.setattr(trial, "tokens_a_second", lambda sample, on_gpu: 1000.0)
    length = checkup._sample("arithmetic", "paper").data.lengths.mean()
    two_arms = 2 * 18_750 * 64 * length / 1000
    assert checkup.speeds("arithmetic")["paper"]["seconds"] == round(two_arms)
