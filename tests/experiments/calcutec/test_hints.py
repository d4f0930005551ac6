from types import SimpleNamespace

import numpy as np
import pytest

from pelican_lib.calcutec.logic import Proof, Step
from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.vocabulary import COMMA, FULL_STOP
from pelican_lib.experiments.calcutec.exam import exam_digest
from pelican_lib.experiments.calcutec_hints import figures, stages
from pelican_lib.experiments.calcutec_hints.settings import Settings
from pelican_lib.records import recorded

SMOKE = Settings(profile="smoke")


def test_a_hint_is_the_start_of_the_proof_as_a_demonstration_would_write_it():
    for prompt in stages.draw_exam(SMOKE)[0].prompts:
        decode, (first, second, _) = prompt.task.inputs.world.vocabulary.decode, prompt.query.steps
        starts = [decode(stages.hint(prompt, given)) for given in (0, 1, 2)]
        assert starts == ["", f"x{first.consequent} ,", f"x{first.consequent} , {second} ,"]


def test_a_model_that_answers_only_after_a_step_is_marked_by_its_hint():
    def model(tokens):
        return np.eye(41)[[COMMON[0] if tokens[0, -1] == COMMA else FULL_STOP]]

    sheet = stages.draw_exam(SMOKE)[0]
    found = [stages.finish(model, sheet, given, 8)[["r1r2", "both"]].mean() for given in (0, 1, 2)]
    assert [each.tolist() for each in found] == [[0, 0], [0.5, 0], [0.5, 1]]


def test_a_proof_forks_if_two_steps_have_premises_of_their_own():
    proofs = [
        [((1, 2), 5), ((3, 4), 6), ((5, 6), 7)],
        [((1, 2), 5), ((2, 3), 6), ((5, 6), 7)],
        [((1, 2), 5), ((5, 3), 6), ((6, 4), 7)],
    ]
    world = SimpleNamespace(proof=lambda i: Proof(tuple(Step(*step) for step in proofs[i])))
    assert stages.forking_share(world, np.array([[0, 0, 1], [2, 2, 2]])) == pytest.approx(1 / 3)


def test_a_run_has_every_hint_for_every_prompt():
    record = stages.run(SMOKE)
    assert record["outcomes"].groupby(["kind", "given"]).size().tolist() == [8] * 9
    assert figures.summary(record).loc["paper"].tolist() == ["89.8", "76.1", "68.2"]


@pytest.mark.parametrize("record", recorded(Settings.EXPERIMENT).values())
def test_the_code_still_makes_the_recorded_prompts(record):
    assert exam_digest(stages.draw_exam(Settings(**record.settings))) == record.fingerprint
