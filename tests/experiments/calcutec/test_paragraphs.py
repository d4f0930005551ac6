import re

import numpy as np
import pytest

from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.vocabulary import FULL_STOP, SEMICOLON
from pelican_lib.experiments.calcutec.exam import exam_digest
from pelican_lib.experiments.calcutec.probes import paragraphs
from pelican_lib.experiments.calcutec.probes.paragraphs import Settings
from pelican_lib.records import shipped

SMOKE = Settings(profile="smoke")
RECORDS = {r.folder.name: r for r in shipped() if r.experiment == Settings.EXPERIMENT}


@pytest.mark.parametrize(
    ("apart", "joined"),
    [
        ("x9 ->", "x9 ->"),
        ("x1 -> r1 ; x9 ->", "x1 -> r1 ; x9 ->"),
        ("x1 -> r1 ; x2 -> r2 ; x9 ->", "x1 -> r1 , x2 -> r2 ; x9 ->"),
        ("x1 -> r1 ; x2 -> r2 ; x3 -> r1 ; x9 ->", "x1 -> r1 ; x2 -> r2 , x3 -> r1 ; x9 ->"),
    ],
)
def test_joining_changes_only_every_second_semicolon_before_the_querys(apart, joined):
    vocabulary = paragraphs.draw_exam(SMOKE)[0].prompts[0].task.inputs.world.vocabulary
    assert vocabulary.decode(paragraphs.join(vocabulary.encode(apart))) == joined


def test_the_chapters_one_line_joins_the_exams_prompts_in_the_same_way():
    for prompt in (prompt_set.prompts[0] for prompt_set in paragraphs.draw_exam(SMOKE)):
        joined = prompt.task.inputs.world.vocabulary.decode(paragraphs.join(prompt.tokens()))
        assert re.sub(r";([^;]*;)", r",\1", prompt.text()) == joined


def test_a_model_that_stops_after_16_paragraphs_answers_only_the_joined_prompt():
    prompt_set = paragraphs.draw_exam(SMOKE)[-1]
    answers = {tuple(paragraphs.join(p.tokens())): p for p in prompt_set.prompts}

    def model(tokens):
        if (tokens == SEMICOLON).sum() >= 16:
            return np.log(np.eye(41)[[FULL_STOP]] * 39 + 1)
        prompt = answers.get(tuple(tokens[0].tolist()), prompt_set.prompts[0])
        return 30 * np.eye(41)[[prompt.verbalizer(prompt.query.label, COMMON)]]

    found = [paragraphs.answer(model, prompt_set, joined) for joined in (False, True)]
    assert [rows[["r1r2", "full_stop"]].mean().tolist() for rows in found] == [[0.5, 0.5], [1, 0]]


def test_a_run_asks_every_prompt_both_ways():
    record = paragraphs.run(SMOKE)
    assert record["outcomes"].groupby(["joined", "shots"]).size().tolist() == [8] * 12
    last = 100 * record["outcomes"]["r1r2"].tail(8).mean()
    table = paragraphs.summary(record)
    assert table.loc[("two to a paragraph", 24), "accuracy, %"] == pytest.approx(last, abs=0.06)


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_the_recorded_prompts(record):
    assert exam_digest(paragraphs.draw_exam(Settings(**record.settings))) == record.fingerprint
