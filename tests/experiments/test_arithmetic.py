import numpy as np
import pandas as pd
import pytest
import torch

from pelican_lib.arithmetic import corpora
from pelican_lib.experiments import ledger
from pelican_lib.experiments.arithmetic import figures, stages
from pelican_lib.experiments.arithmetic.settings import ALL_ARMS, Settings
from pelican_lib.experiments.arithmetic.study import STUDY
from pelican_lib.records import shipped
from pelican_lib.records.writing import save_record

SMOKE = Settings(profile="smoke")
RECORDS = {r.folder.name: r for r in shipped() if r.experiment == Settings.EXPERIMENT}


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


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_each_records_problems(record):
    settings = Settings(**record.settings)
    assert stages.fingerprint(settings, stages.make_problems(settings)) == record.fingerprint


def save(folder, seed, right, test="unseen", expression="1 + 0"):
    """A record of 100 problems, of which each arm has the first so many right."""
    outcomes = pd.DataFrame(
        {"test": test, "expression": expression, "in_training": False, "answer": 1}
        | {arm: (np.arange(100) < count).astype(int) for arm, count in right.items()}
    )
    settings = STUDY.settings_for("paper", seed).replace(arms=tuple(right), save_model=False)
    tables, facts = {"outcomes": outcomes}, {"parameters": 1}
    return save_record(settings, tables, fingerprint="", facts=facts, out=folder)


def lead_of_steps():
    return ledger.rows("arithmetic-over-single-step")[0]


def test_a_seeds_arms_may_lie_in_two_records_and_it_still_counts_once(mine):
    for seed in range(2):
        save(mine / f"a-{seed}", seed, {"single-step": 50 + seed})
        save(mine / f"b-{seed}", seed, {"multi-step": 90})
        save(mine / f"c-{seed}", seed, {"single-step": 0})
    row = lead_of_steps()
    assert (row.value.value, row.seeds, row.verdict) == (pytest.approx(39.5), 2, "inconclusive")


def test_patterns_that_are_never_shown_whole_are_scored_apart(mine):
    expressions = ["10 * 1 * 1 + 7"] * 50 + ["1 * 1 + 12 * 0"] * 50
    save(mine / "run", 0, {"multi-step": 60}, ["unseen", "seen"] * 50, expressions)
    cells = figures.whole_table("paper", ["multi-step"]).loc["multi-step"]
    assert [cell.split()[0] for cell in cells] == ["100", "20", "100", "20"]
    by_pattern = STUDY.trials("paper").groupby("pattern")["shown_whole"].all()
    assert by_pattern.to_dict() == {"*+*": False, "**+": True}


@pytest.mark.parametrize(
    ("right", "verdict"),
    [
        ((90, 91, 92, 93, 94), "reproduced at smaller scale"),
        ((90, 91, 92, 93), "inconclusive"),
        ((20, 40, 90, 95, 95), "inconclusive"),
        ((50, 51, 51, 51, 52), "not reproduced"),
    ],
)
def test_a_readings_verdict_depends_on_the_spread_over_seeds(mine, right, verdict):
    assert lead_of_steps().verdict == "not run"
    for seed, count in enumerate(right):
        save(mine / f"run-{seed}", seed, {"multi-step": count, "single-step": 50})
    (reading,) = [each for each in lead_of_steps().readings if "Algorithm 3" in each.name]
    assert (reading.value.value, reading.verdict) == (pytest.approx(np.mean(right) - 50), verdict)
