import numpy as np
import pandas as pd
import pytest
import torch

from pelican_lib.arithmetic import corpora
from pelican_lib.experiments.arithmetic import claims, figures, stages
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


def rows():
    return {claim.id.removeprefix("arithmetic-"): claim for claim in claims.claims()}


@pytest.mark.parametrize(("seeds", "lead"), [(1, 20), (3, 40)])
def test_the_papers_model_is_judged_once_it_has_three_seeds(shipped, seeds, lead):
    both = ["unseen", "seen"] * 50
    for series, count, right in (("paper", 3, 70), ("gpt2", seeds, 90)):
        for seed in range(count):
            arms = {"multi-step": right, "single-step": 50}
            save(shipped / f"arithmetic-{series}-{seed}", seed, arms, both)
    assert rows()["over-single-step"].value.value == pytest.approx(lead)
    assert rows()["seen"].value.value == pytest.approx(50 + lead)
    assert rows()["over-equal-tokens"].verdict == rows()["sums"].verdict == "not run"


def test_a_seeds_arms_may_lie_in_two_records_and_it_still_counts_once(shipped):
    for seed in range(2):
        save(shipped / f"arithmetic-paper-{seed}", seed, {"single-step": 50 + seed})
        save(shipped / f"arithmetic-paper-{seed}-more", seed, {"multi-step": 90, "single-step": 0})
    save(shipped / "arithmetic-paper-2", 2, {"single-step": 0})
    row = rows()["over-single-step"]
    assert (row.value.value, row.seeds, row.verdict) == (pytest.approx(39.5), 2, "inconclusive")


def test_patterns_that_are_never_shown_whole_are_scored_apart(tmp_path):
    expressions = ["10 * 1 * 1 + 7"] * 50 + ["1 * 1 + 12 * 0"] * 50
    record = save(tmp_path / "run", 0, {"multi-step": 60}, expression=expressions)
    cells = figures.whole_table([record], ["multi-step"]).loc["multi-step"]
    assert [cell.split()[0] for cell in cells] == ["–", "–", "100", "20"]
    by_pattern = figures.pattern_table([record])
    assert by_pattern["shown whole"].to_dict() == {"*+*": "never", "**+": "yes"}


@pytest.mark.parametrize(
    ("right", "verdict"),
    [
        ((90, 91, 92), "reproduced at smaller scale"),
        ((90, 91), "inconclusive"),
        ((40, 90, 95), "inconclusive"),
        ((54, 55, 56), "not reproduced"),
    ],
)
def test_the_verdict_depends_on_the_spread_over_seeds(shipped, right, verdict):
    assert {claim.verdict for claim in claims.claims()} == {"not run"}
    for seed, count in enumerate(right):
        save(shipped / f"arithmetic-paper-{seed}", seed, {"multi-step": count, "single-step": 50})
    row = rows()["over-single-step"]
    assert (row.value.value, row.verdict) == (pytest.approx(np.mean(right) - 50), verdict)
