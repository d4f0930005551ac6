"""The stages of a test with hints: train or fetch a model, and have it finish balanced proofs."""

from pathlib import Path

import numpy as np
import pandas as pd

from pelican_lib.calcutec.corpus import AnnotatedCorpus
from pelican_lib.calcutec.prompts import COMMON, Prompt
from pelican_lib.calcutec.scoring import stop_tokens
from pelican_lib.calcutec.settings import Kind
from pelican_lib.calcutec.vocabulary import ARROW, COMMA
from pelican_lib.calcutec.world import World, make_world
from pelican_lib.experiments.calcutec import stages as calcutec
from pelican_lib.experiments.calcutec.exam import Sheet, draw_sheet, exam_digest
from pelican_lib.experiments.calcutec_hints.settings import Settings
from pelican_lib.inference.tokens import Model, greedy
from pelican_lib.records import Record, save_record

KINDS: tuple[Kind, ...] = ("single", "double", "triple")
HINTS = (0, 1, 2)  # of a balanced proof's three steps


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that is in the cache is not trained again."""
    exam, source = draw_exam(settings), settings.of_model()
    corpus = calcutec.make_corpus(source)
    model = calcutec.train(source, corpus).model
    parts = [finish(model, sheet, given, source.chain_tokens) for sheet in exam for given in HINTS]
    facts = {"atoms": source.atoms, "parameters": model.num_parameters()}
    if isinstance(corpus, AnnotatedCorpus):
        facts["forking_share"] = forking_share(make_world(source), corpus.entries)
    tables = {"outcomes": pd.concat(parts, ignore_index=True)}
    return save_record(settings, tables, fingerprint=exam_digest(exam), facts=facts, out=out)


def draw_exam(settings: Settings) -> list[Sheet]:
    """The exam's own prompts of 4 chains of thought on balanced inputs."""
    world = make_world(settings.of_model())
    return [
        draw_sheet(world, k, "balanced-4", 4, True, settings.tasks, 4, world.seed) for k in KINDS
    ]


def hint(prompt: Prompt, given: int) -> list[int]:
    """What follows the query's arrow in the first steps of its proof. No label is in it."""
    atom_tokens, tokens = prompt.task.inputs.world.vocabulary.atom_tokens, []
    for step in prompt.query.steps[:given]:
        tokens += [*atom_tokens(step.antecedents), ARROW, *atom_tokens([step.consequent]), COMMA]
    return tokens[len(prompt.query.premises) + 1 :]


def finish(model: Model, sheet: Sheet, given: int, limit: int) -> pd.DataFrame:
    """A row for each prompt: the model's credit, and whether its chain holds ``both`` branches."""
    hints = [hint(prompt, given) for prompt in sheet.prompts]
    texts = [p.tokens(chain=True) + start for p, start in zip(sheet.prompts, hints, strict=True)]
    ends = greedy(model, texts, max_new_tokens=limit, stop_ids=stop_tokens(COMMON))
    marks = []
    for prompt, start, end in zip(sheet.prompts, hints, ends, strict=True):
        branches = prompt.query.steps[-1].antecedents
        needed = prompt.task.inputs.world.vocabulary.atom_tokens(branches)
        right = end[-1] == prompt.verbalizer(prompt.query.label, COMMON)
        marks.append({"given": given, "r1r2": float(right), "both": {*needed} <= {*start, *end}})
    return sheet.floor.join(pd.DataFrame(marks))


def forking_share(world: World, entries: np.ndarray) -> float:
    """The share of paragraphs whose proof has two steps that each use two premises of their own."""
    numbers, counts = np.unique(entries, return_counts=True)
    return float(np.average([world.proof(n).forks() for n in numbers], weights=counts))
