import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from pelican_lib.bench import training, training_costs, training_peer
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.records import open_record
from pelican_lib.training import models
from pelican_lib.training.learner import Learner

SMOKE = Settings(profile="smoke", device="cpu", precision="fp32")


def test_a_small_race_stops_each_side_by_the_rules(monkeypatch):
    monkeypatch.setattr(training_costs, "STEPS", 1)
    monkeypatch.setattr(Learner, "compile", lambda *_: None)
    result = training.compare(SMOKE, goal=0)
    curves = result.tables["curves"]
    assert curves[curves.method == "ours"].step.tolist() == [SMOKE.eval_every]
    ends = curves[curves.method != "ours"].groupby("learning_rate").last()
    arrived = ends.validation_loss <= result.facts["target_loss"]
    assert len(ends) == 3 and (arrived | (ends.cpu_seconds >= result.peer)).all()
    assert result.tables["parts"].share.sum() == pytest.approx(1)


def test_both_sides_measure_the_same_loss():
    data, validation = training.work(SMOKE)
    settings = SMOKE.replace(recipe="paper")
    theirs = training_peer.train_peer(settings, data, validation, 64, 0, target=99, limit=99)
    ours = Learner(models.untrained(settings, 64, settings.context, settings.seed), settings)
    assert theirs.validation_loss.item() == pytest.approx(ours.mean_loss(validation), rel=1e-5)


def test_the_count_of_operations_is_torch_s_for_one_token():
    model = models.untrained(SMOKE.replace(layers=2), 10, 16, 0)
    model.set_attn_implementation("eager")
    with FlopCounterMode(display=False) as counter:
        model(torch.tensor([[1]])).logits.sum().backward()
    assert training_costs.operations(model, 1) == counter.get_total_flops()


def test_the_record_is_of_today_s_corpus():
    parts = training.work(training.race_settings())
    assert open_record("bench-training").fingerprint == digest(*(p.fingerprint() for p in parts))
