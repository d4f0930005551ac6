"""Complete the same prompts unaided, within the form, and under the verifier."""

import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pelican_lib.experiments.markup.conditions import (
    Condition,
    fingerprint,
    own_conditions,
    unplanned,
)
from pelican_lib.experiments.markup.guided.settings import Settings
from pelican_lib.experiments.markup.guided.stages.guides import FormGuide, VerifierGuide
from pelican_lib.experiments.markup.stages import token_limit
from pelican_lib.inference.local import LocalModel
from pelican_lib.markup.prompts import stop_strings
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record


def load_model(settings: Settings) -> LocalModel:
    """The local model that the settings name."""
    return LocalModel.load(settings.model, settings.device, settings.precision)


def decode(settings: Settings, model: LocalModel, condition: Condition) -> pd.DataFrame:
    """The outcomes of one condition with each kind of guidance."""
    verifier = VerifierGuide(
        model, condition, settings.retries, settings.temperature, settings.seed, opened=True
    )
    guides = {
        "unaided": None,
        "form": FormGuide(model, condition, opened=True),
        "verifier": verifier,
    }
    tables = []
    for guidance, guide in guides.items():
        completions = model.generate(
            condition.opened_prompts,
            max_new_tokens=token_limit(settings, model, condition),
            stop=stop_strings(condition.variant),
            choose=guide,
        )
        interventions = verifier.interventions if guide is verifier else 0
        table = condition.outcomes(completions)
        tables.append(table.assign(guidance=guidance, interventions=interventions))
    return pd.concat(tables)


def evaluate(
    settings: Settings, model: LocalModel, conditions: Sequence[Condition], out: Path | None = None
) -> Record:
    """Decode each condition in the three ways, and record the outcomes."""
    started = time.perf_counter(), time.process_time()
    outcomes = pd.concat(decode(settings, model, condition) for condition in conditions)
    facts = {
        "model_revision": model.revision,
        "seconds": time.perf_counter() - started[0],
        "cpu_seconds": time.process_time() - started[1],
    }
    own, mark = unplanned(conditions, own_conditions(settings)), fingerprint(conditions)
    if model.name != settings.model:
        own["model"] = model.revision or type(model).__qualname__
    tables = {"outcomes": outcomes}
    return save_record(settings, tables, fingerprint=mark, facts=facts, out=out, own=own)


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    conditions = own_conditions(settings)
    return evaluate(settings, load_model(settings), conditions, out)
