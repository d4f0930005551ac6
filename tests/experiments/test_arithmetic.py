import numpy as np
import pandas as pd
import pytest
import torch

from pelican_lib.arithmetic import corpora
from pelican_lib.experiments.arithmetic import claims, estimates, figures, stages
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


def save(folder, seed, right, test="unseen", expression="1 + 0"):
    """A record of 100 problems, of which each arm has the first so many right."""
    outcomes = pd.DataFrame(
        {"test": test, "expression": expression, "in_training": False, "answer": 1}
        | {arm: (np.arange(100) < count).astype(int) for arm, count in right.items()}
    )
    settings = SMOKE.replace(seed=seed, arms=tuple(right))
    tables, facts = {"outcomes": outcomes}, {"parameters": 1}
    return save_record(settings, tables, fingerprint="", facts=facts, out=folder)


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.setattr("pelican_lib.records.SHIPPED", tmp_path)
    return tmp_path


def test_a_lead_falls_back_on_the_small_task_only_where_the_large_lacks_its_rival(shipped):
    both = ["unseen", "seen"] * 50
    small = {"multi-step": 80, "single-step": 70, "coverage": 60}
    save(shipped / "arithmetic-small-0", 0, small, both)
    large = {"multi-step": 90, "single-step": 96, "merge-any": 100}
    save(shipped / "arithmetic-paper-0", 0, large, both)
    rows = {claim.id.removeprefix("arithmetic-"): claim for claim in claims.claims()}
    assert {name: round(row.value.value) for name, row in rows.items() if row.value} == {
        "over-single-step": -6,
        "merge-any-over-single-step": 4,
        "over-coverage": 20,
        "seen": 90,
        "merge-any-seen": 96,
    }
    assert rows["seen"].verdict == "not reproduced"
    assert rows["merge-any-seen"].verdict == "reproduced at smaller scale"
    assert rows["over-equal-tokens"].verdict == "not run"


def test_patterns_that_are_never_shown_whole_are_scored_apart(tmp_path):
    expressions = ["10 * 1 * 1 + 7"] * 50 + ["1 * 1 + 12 * 0"] * 50
    record = save(tmp_path / "run", 0, {"multi-step": 60}, expression=expressions)
    cells = figures.whole_table([record], ["multi-step"]).loc["multi-step"]
    assert [cell.split()[0] for cell in cells] == ["–", "–", "100", "20"]
    by_pattern = figures.pattern_table([record])
    assert by_pattern["shown whole"].to_dict() == {"*+*": "never", "**+": "yes"}


@pytest.mark.parametrize(
    ("right", "verdict"),
    [((90, 91, 92), "reproduced at smaller scale"), ((40, 90, 95), "not reproduced")],
)
def test_the_verdict_depends_on_the_spread_over_seeds(shipped, right, verdict):
    assert {claim.verdict for claim in claims.claims()} == {"not run"}
    for seed, count in enumerate(right):
        save(shipped / f"arithmetic-small-{seed}", seed, {"multi-step": count, "single-step": 50})
    table = estimates.answers(estimates.shipped("small"))
    gap = estimates.lead(table, "multi-step", "single-step")
    assert gap.value == pytest.approx(np.mean(right) - 50)
    assert [claim.verdict for claim in claims.claims()] == [verdict, *["not run"] * 6]
