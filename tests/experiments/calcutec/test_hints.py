import numpy as np
import pytest

from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.vocabulary import COMMA, FULL_STOP
from pelican_lib.experiments.calcutec.exam import exam_digest
from pelican_lib.experiments.calcutec.probes import hints
from pelican_lib.experiments.calcutec.probes.hints import Settings
from pelican_lib.records import shipped

SMOKE = Settings(profile="smoke")
RECORDS = {r.folder.name: r for r in shipped() if r.experiment == Settings.EXPERIMENT}


def test_a_hint_is_the_start_of_the_proof_as_a_demonstration_would_write_it():
    for prompt in hints.draw_exam(SMOKE)[0].prompts:
        decode, (first, second, _) = prompt.task.inputs.world.vocabulary.decode, prompt.query.steps
        starts = [decode(hints.hint(prompt, given)) for given in (0, 1, 2)]
        assert starts == ["", f"x{first.consequent} ,", f"x{first.consequent} , {second} ,"]


def test_a_model_that_answers_only_after_a_step_is_marked_by_its_hint():
    def model(tokens):
        return np.eye(41)[[COMMON[0] if tokens[0, -1] == COMMA else FULL_STOP]]

    prompt_set = hints.draw_exam(SMOKE)[0]
    found = [
        hints.finish(model, prompt_set, given, 8)[["r1r2", "both"]].mean() for given in (0, 1, 2)
    ]
    assert [each.tolist() for each in found] == [[0, 0], [0.5, 0], [0.5, 1]]


def test_a_run_has_every_hint_for_every_prompt():
    record = hints.run(SMOKE)
    assert record["outcomes"].groupby(["kind", "given"]).size().tolist() == [8] * 9
    rows = record["outcomes"].query("kind == 'double' and given == 2")
    cell = hints.summary(record).loc["given both", "double"]
    assert cell.startswith(f"{100 * rows['r1r2'].mean():.0f} [")


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_the_recorded_prompts(record):
    assert exam_digest(hints.draw_exam(Settings(**record.settings))) == record.fingerprint
