"""The stages of a test with joined paragraphs: train or fetch a model, and ask it twice."""

from pathlib import Path

import numpy as np
import pandas as pd

from pelican_lib.calcutec.baselines import credit
from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.vocabulary import COMMA, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import stages as calcutec
from pelican_lib.experiments.calcutec.exam import HEADLINE, Sheet, draw_sheet, exam_digest
from pelican_lib.experiments.calcutec_paragraphs.settings import Settings
from pelican_lib.inference.tokens import Model, log_probabilities
from pelican_lib.records import Record, save_record

SHOTS = (4, 8, 12, 16, 20, 24)


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that is in the cache is not trained again."""
    exam, source = draw_exam(settings), settings.of_model()
    model = calcutec.train(source, calcutec.make_corpus(source)).model
    parts = [answer(model, sheet, joined) for sheet in exam for joined in (False, True)]
    facts = {"atoms": source.atoms, "parameters": model.num_parameters()}
    tables = {"outcomes": pd.concat(parts, ignore_index=True)}
    return save_record(settings, tables, fingerprint=exam_digest(exam), facts=facts, out=out)


def draw_exam(settings: Settings) -> list[Sheet]:
    """Plain prompts of the exam's own single tasks, up to more shots than it has."""
    world = make_world(settings.of_model())
    return [draw_sheet(world, *HEADLINE, n, False, settings.tasks, 4, world.seed) for n in SHOTS]


def join(tokens: list[int]) -> list[int]:
    """Turn every second semicolon into a comma. The query keeps a paragraph of its own."""
    joined = np.array(tokens)
    joined[np.flatnonzero(joined == SEMICOLON)[-2::-2]] = COMMA
    return joined.tolist()


def answer(model: Model, sheet: Sheet, joined: bool) -> pd.DataFrame:
    """A row for each prompt: the model's credit, and its probability of a full stop."""
    texts = [join(p.tokens()) if joined else p.tokens() for p in sheet.prompts]
    rows, marks = log_probabilities(model, texts, [[-1]] * len(texts)), []
    for prompt, (scores,) in zip(sheet.prompts, rows, strict=True):
        label = prompt.query.label
        right, wrong = (scores[prompt.verbalizer(each, COMMON)] for each in (label, 1 - label))
        stop = round(float(np.exp(scores[FULL_STOP])), 2)
        marks.append({"joined": joined, "r1r2": credit(right, wrong), "full_stop": stop})
    return sheet.floor.join(pd.DataFrame(marks))
