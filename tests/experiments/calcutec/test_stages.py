import json

import numpy as np
import pandas as pd
import pytest
import torch

from pelican_lib.calcutec.corpus import generate_with
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import data, stages, trials
from pelican_lib.experiments.calcutec.exam import draw_exam
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.records import open_record, shipped
from pelican_lib.studies import estimates
from pelican_lib.training import models

SMOKE = Settings(profile="smoke")
RECORDS = {r.folder.name: r for r in shipped() if r.experiment == Settings.EXPERIMENT}


def test_a_run_is_repeatable_and_follows_its_seed(tmp_path, monkeypatch):
    first = stages.run(SMOKE.replace(save_model=True))
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "elsewhere"))
    again, other = stages.run(SMOKE.replace(save_model=False)), stages.run(SMOKE.replace(seed=1))
    pd.testing.assert_frame_equal(first["outcomes"], again["outcomes"])
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert len(first["outcomes"]) == 2 * 4 * 4
    reloaded = stages.evaluate(SMOKE, stages.load_model(first), draw_exam(SMOKE))
    assert reloaded["r1r2"].tolist() == first["outcomes"]["r1r2"].tolist()
    with pytest.raises(PelicanError, match="save_model"):
        stages.load_model(again)


def test_a_curriculum_carries_its_weights_and_its_counts_forward():
    settings = SMOKE.replace(atoms=40, curriculum="33/3/3/30", eval_every=30)
    corpus = stages.make_corpus(settings)
    history = stages.train(settings, corpus).history
    assert history["step"].tolist() == [30, 36] and history["lesson"].tolist() == [0, 1]
    alone = stages.train(settings.replace(curriculum=()), corpus).history
    assert history["validation_loss"].iloc[-1] < alone["validation_loss"].iloc[-1] - 0.2


def test_a_corpus_of_ones_own_is_trained_on_and_cut_to_the_window(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text(10 * (json.dumps({"text": "x1 x2 -> r1 ; " * 200}) + "\n"))
    record = stages.run(SMOKE.replace(corpus_file=str(path), context=128))
    assert record.facts["documents_cut_short"] == 10
    assert record.facts["trained_tokens"] == SMOKE.steps * SMOKE.batch_size * 128


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"shots": "0,3"}, "shots"),
        ({"shots": "200"}, "context"),
        ({"curriculum": "33/3"}, "curriculum"),
        ({"curriculum": "90/3/3/10"}, "curriculum"),
        ({"readings": "atoms"}, "r1r2"),
        ({"validation_share": 0}, "validation_share"),
        ({"held_out_share": 0, "kinds": "double-unseen"}, "held_out_share"),
        ({"tasks": 1000, "headline_queries": 10_000}, "at most"),
        ({"corpus_file": "no-such-file"}, "Can't read"),
    ],
)
def test_bad_settings_are_refused(changes, named):
    with pytest.raises(PelicanError, match=named):
        stages.run(SMOKE.replace(**changes))


def test_answers_agree_with_the_models_own_forward_pass():
    source = open_record("calcutec")
    model, settings = stages.load_model(source), SMOKE.replace(headline_queries=8, shots=(16,))
    plain, chain = draw_exam(settings)

    def last_logits(tokens):
        with torch.no_grad():
            return model(torch.tensor([tokens])).logits[0, -1]

    def plain_answer(prompt):
        return COMMON[int(last_logits(prompt.tokens())[list(COMMON)].argmax())]

    def chain_answer(prompt):
        tokens, words = prompt.tokens(chain=True), make_world(settings).vocabulary.words
        for _ in range(40):
            tokens.append(int(last_logits(tokens).argmax()))
            if words[tokens[-1]] in ("r1", "r2", ";", "."):
                break
        return tokens[-1]

    for prompt_set, reply in ((plain, plain_answer), (chain, chain_answer)):
        expected = [reply(p) == COMMON[p.query.label != p.flipped] for p in prompt_set.prompts]
        assert stages.answer(model, prompt_set)["correct"].tolist() == expected
        # These prompts are the start of each task's recorded ones.
        rows = trials.select(
            source["outcomes"], "chain" if prompt_set.chain else "plain", prompt_set.shots
        )
        assert rows[rows["task"] < 2].groupby("task").head(8)["r1r2"].tolist() == expected


def test_a_control_on_the_first_tasks_gives_what_it_gives_there_in_the_whole_exam():
    settings = SMOKE.replace(tasks=3, kinds=("single", "double"), readings=("r1r2", "untrained"))
    model, exam = models.untrained(settings, 41, 512, 5), draw_exam(settings)
    whole = stages.evaluate(settings, model, exam)
    part = stages.evaluate(settings.replace(control_tasks=2, bayes_kinds=("single",)), model, exam)
    whole.loc[whole["task"] == 2, ["untrained", "bayes"]] = np.nan
    whole.loc[whole["kind"] == "double", "bayes"] = np.nan
    pd.testing.assert_frame_equal(part, whole)
    rows = trials.select(part, "plain", 16)
    found = estimates.accuracy(rows, "bayes")
    assert (found.n, found.value) == (8, pytest.approx(100 * rows["bayes"][:8].mean()))


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_each_recorded_models_corpus_and_prompts(record):
    settings = Settings(**record.settings)
    assert data.fingerprint(data.make_corpus(settings), draw_exam(settings)) == record.fingerprint


def test_a_corpus_with_one_step_replaced_can_be_trained_on():
    corpus = generate_with(Process(drop=lambda steps, proof, settings, rng: steps), SMOKE)
    assert len(corpus.tokens) > len(stages.make_corpus(SMOKE).tokens)
    assert stages.train(SMOKE, corpus).history["step"].iloc[-1] == SMOKE.steps
