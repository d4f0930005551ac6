"""The same Calcutec prompts, read by the exact Bayesian reader and by a trained network."""

import numpy as np
import pandas as pd

from pelican_lib.calcutec.bayes import BayesianReader
from pelican_lib.calcutec.prompts import COMMON, Prompt, draw_independent
from pelican_lib.calcutec.settings import Kind, Shape
from pelican_lib.calcutec.tasks import draw_tasks
from pelican_lib.calcutec.vocabulary import ARROW
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.settings import Settings as CalcutecSettings
from pelican_lib.experiments.calcutec.stages import load_model
from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.inference.tokens import log_probabilities
from pelican_lib.progress import progress
from pelican_lib.records import Record, open_record

# Pronouns have these meanings in the corpus. Any other kind has prior 0 there, and no bound.
KIND: Kind = "double"
SHAPE: Shape = "branching-3"


def find_source(settings: Settings) -> Record:
    """The Calcutec run whose world and model are used."""
    source = open_record(settings.calcutec_record)
    if source.experiment != CalcutecSettings.EXPERIMENT:
        raise PelicanError(f"{source.folder} records {source.experiment!r}, not 'calcutec'.")
    return source


def draw_prompts(settings: Settings, source: Record) -> list[Prompt]:
    """A prompt of independent examples for each task. Half have the verbalizers swapped."""
    world = make_world(CalcutecSettings(**source.settings))
    rng, prompts = np.random.default_rng([settings.seed, 4]), []
    tasks = draw_tasks(world, KIND, SHAPE, settings.calcutec_tasks, settings.seed)
    if len(tasks) < 2:
        raise PelicanError(f"The world of {source.folder} has too few seen doubles to compare on.")
    for number, task in enumerate(tasks):
        *shown, last = draw_independent(task, settings.calcutec_examples, rng)
        prompts.append(Prompt(task, tuple(shown), last, flipped=number % 2 == 1))
    return prompts


def reader_losses(prompts: list[Prompt]) -> pd.DataFrame:
    """A row for each example: the reader's loss, and the terms of its bound."""
    reader = BayesianReader(prompts[0].task.inputs.world, KIND, SHAPE)
    prior_term, tables = -np.log(reader.task_count()), []
    for number, prompt in enumerate(progress(prompts, "Exact reader")):
        examples = [*prompt.demonstrations, prompt.query]
        of_label, of_input = reader.predictive(examples).T
        given_target = -np.log([2 * len(prompt.task.pools[e.label]) for e in examples])
        columns = {
            "task": number,
            "example": np.arange(1, len(examples) + 1),
            "repeat": pd.Series([e.number for e in examples]).duplicated(),
            "prior_term": prior_term,
            "input_term": given_target - of_input,
            "reader": -of_label,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def network_losses(prompts: list[Prompt], source: Record) -> pd.DataFrame:
    """The same rows: the network's loss, and its loss when it must choose a verbalizer."""
    sequences = [prompt.tokens(COMMON) for prompt in prompts]
    arrows = [np.flatnonzero(np.array(tokens) == ARROW) for tokens in sequences]
    scores = np.concatenate(log_probabilities(load_model(source), sequences, arrows, COMMON))
    right = [e.label ^ p.flipped for p in prompts for e in (*p.demonstrations, p.query)]
    loss = -scores[np.arange(len(scores)), right]
    return pd.DataFrame({"network": loss, "choice": loss + np.logaddexp(*scores.T)})
