import numpy as np
import pandas as pd
import pytest
import torch

from pelican_lib.arithmetic import corpora
from pelican_lib.experiments.arithmetic import claims, estimates, stages
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS, Settings
from pelican_lib.records import recorded, save_record

SMOKE = Settings(profile="smoke")


def test_the_objective_marks_the_results_alone():
    data = stages.tokenise(SMOKE, ["1 + 2 = 3 . 3 * 2 = 6 .", "4 + 1 = 5 ."])
    assert data.tokens[data.mask].tolist() == [3, 6, 5]


def test_each_arms_answers_are_its_models_own():
    settings = SMOKE.replace(arms=ALL_ARMS, device="cpu")
    problems = stages.make_problems(settings)
    runs = {arm: stages.train(settings, problems, arm) for arm in settings.arms}
    outcomes = stages.evaluate(settings, problems, runs)
    prompts = torch.tensor(corpora.encode(outcomes["expression"] + " =", settings.modulus))
    for arm, run in runs.items():
        assert outcomes[arm].tolist() == run.model(prompts).logits[:, -1].argmax(-1).tolist()
    tokens = {arm: run.history["tokens"].iloc[-1] for arm, run in runs.items()}
    assert tokens["equal-tokens"] == pytest.approx(tokens["multi-step"], rel=0.1)
    assert tokens["single-step"] < 0.8 * tokens["multi-step"]


@pytest.mark.parametrize("name", list(recorded("arithmetic")))
def test_the_code_still_makes_each_records_problems(name):
    record = recorded(name)[name]
    settings = Settings(**record.settings)
    assert stages.fingerprint(settings, stages.make_problems(settings)) == record.fingerprint


@pytest.mark.parametrize(
    ("right", "verdict"),
    [((90, 91, 92), "reproduced at smaller scale"), ((40, 90, 95), "not reproduced")],
)
def test_the_verdict_depends_on_the_spread_over_seeds(tmp_path, monkeypatch, right, verdict):
    monkeypatch.setattr("pelican_lib.records.SHIPPED", tmp_path)
    assert {claim.verdict for claim in claims.claims()} == {"not run"}
    for seed, count in enumerate(right):
        outcomes = pd.DataFrame(
            {"test": "unseen", "expression": "1 + 0", "in_training": False, "answer": 1}
            | {"multi-step": np.arange(100) < count, "single-step": np.arange(100) < 50}
        ).astype({"multi-step": int, "single-step": int})
        out, facts = tmp_path / f"arithmetic-small-{seed}", {"parameters": 1}
        settings = SMOKE.replace(seed=seed)
        save_record(settings, {"outcomes": outcomes}, fingerprint="", facts=facts, out=out)
    table = estimates.answers(estimates.shipped("small"))
    gap = estimates.lead(table, "multi-step", "single-step")
    assert gap.value == pytest.approx(np.mean(right) - 50)
    assert [claim.verdict for claim in claims.claims()] == [verdict, *["not run"] * 3]
