"""Which heads match a query to a demonstration? Rank them by where they look, and ablate them."""

import time
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from pelican_lib.calcutec.vocabulary import SEMICOLON
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.exam import (
    HEADLINE,
    VALIDATION_STREAM,
    PromptSet,
    draw_prompt_set,
    exam_digest,
)
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.experiments.calcutec.summaries import HEADLINES, heading
from pelican_lib.experiments.calcutec.trials import select
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.files.storage import digest
from pelican_lib.progress import progress
from pelican_lib.records import Record, load_record, model_folder, open_record
from pelican_lib.records.writing import save_record
from pelican_lib.settings import ExperimentSettings
from pelican_lib.studies.estimates import accuracy
from pelican_lib.studies.study import Study, Variant


class Settings(ExperimentSettings):
    """Which model, and how many prompts."""

    EXPERIMENT: ClassVar[str] = "calcutec-heads"
    FILES: ClassVar[tuple[str, ...]] = ("source",)
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {"tasks": 2, "queries": 4},
        "quick": {"tasks": 12, "queries": 4},
    }

    source: str = Field(
        "", description="The folder of a run made with `save_model`. By default the book's model."
    )
    tasks: int = Field(24, ge=2, le=1000, description="Single tasks.")
    queries: int = Field(16, ge=4, le=1000, multiple_of=4, description="Prompts for a task.")
    ablated: int = Field(2, ge=1, description="How many heads to remove together.")


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. The heads are ranked on some prompts, and tested on others."""
    from pelican_lib.experiments.calcutec import stages

    started = time.process_time()
    source = source_record(settings)
    model, (search, *tests) = stages.load_model(source), draw_exam(settings, source)
    heads = preferences(model, search)
    tables = {"heads": heads, "outcomes": ablations(model, heads, settings.ablated, tests)}
    facts = {"cpu_seconds": time.process_time() - started}
    return save_record(
        settings, tables, fingerprint=fingerprint(settings, source), facts=facts, out=out
    )


def source_record(settings: Settings) -> Record:
    """The record whose model is examined."""
    if settings.source:
        return load_record(Path(settings.source).expanduser())
    return open_record("calcutec")


def draw_exam(settings: Settings, source: Record) -> list[PromptSet]:
    """Prompts to rank the heads on, then the plain and chain-of-thought tests."""
    world = make_world(ModelSettings(**source.settings))
    sizes, seed = (settings.tasks, settings.queries), settings.seed
    return [
        draw_prompt_set(world, *HEADLINE, 16, False, *sizes, seed + VALIDATION_STREAM),
        draw_prompt_set(world, *HEADLINE, 16, False, *sizes, seed),
        draw_prompt_set(world, *HEADLINE, 4, True, *sizes, seed),
    ]


def fingerprint(settings: Settings, source: Record) -> str:
    """A hash of the model's weights and the prompts."""
    weights = model_folder(source) / "model.safetensors"
    return digest(weights.read_bytes(), exam_digest(draw_exam(settings, source)))


def preferences(model: Any, prompt_set: PromptSet) -> pd.DataFrame:
    """Each head's attention from the query to demonstrations of its own and the other class."""
    from pelican_lib.training.hooks import attention

    totals = np.zeros((2, model.config.num_hidden_layers, model.config.num_attention_heads))
    for prompt in prompt_set.prompts:
        tokens, start = prompt.tokens(), 0
        weights = attention(model, tokens)[:, :, -1]  # [layer, head, token], from the last token
        for example in prompt.demonstrations:
            end = tokens.index(SEMICOLON, start) + 1
            totals[int(example.label != prompt.query.label)] += weights[..., start:end].sum(-1)
            start = end
    own, other = totals / len(prompt_set.prompts)
    rows = [(*head, own[head], other[head]) for head in np.ndindex(own.shape)]
    table = pd.DataFrame(rows, columns=["layer", "head", "own", "other"])
    return table.assign(preference=table["own"] - table["other"])


def ablations(model: Any, heads: pd.DataFrame, count: int, tests: list[PromptSet]) -> pd.DataFrame:
    """Outcomes with no head removed, with each one alone, and with the best matchers together."""
    from pelican_lib.experiments.calcutec import stages
    from pelican_lib.training.hooks import without

    if count > len(heads):
        raise PelicanError(f"'ablated' is {count}, but the model has {len(heads)} heads.")
    every = list(zip(heads["layer"], heads["head"], strict=True))
    best = [every[i] for i in heads["preference"].nlargest(count).index]
    removals = {"none": [], "matching": best} | {f"{h[0]}.{h[1]}": [h] for h in every}
    tables = []
    for name, removed in progress(removals.items(), "Ablating"):
        ablated = without(model, removed)
        for prompt_set in tests:
            marks = stages.answer(ablated, prompt_set).rename(columns={"correct": "r1r2"})
            tables.append(prompt_set.baselines.join(marks).assign(removed=name))
    return pd.concat(tables, ignore_index=True)


def summary(record: Record) -> pd.DataFrame:
    """For each removal: where the head looks, and what the model can do without it."""
    outcomes, heads = record["outcomes"], record["heads"]
    heads.index = pd.Index([f"{row.layer}.{row.head}" for row in heads.itertuples()])
    best = " and ".join(heads["preference"].nlargest(record.settings["ablated"]).index)
    names = {"none": "nothing", "matching": f"{best} together"}
    table = {}
    for removed, rows in outcomes.groupby("removed", sort=False):
        row = {heading(*test): f"{accuracy(select(rows, *test))}" for test in HEADLINES[1:]}
        row["chains answered, %"] = f"{100 * rows['answered'].mean():.0f}"
        if removed in heads.index:
            own, other = 100 * heads.loc[removed, ["own", "other"]]
            row["attention to own / other class, %"] = f"{own:.0f} / {other:.0f}"
        table[names.get(str(removed), f"head {removed}")] = row
    return pd.DataFrame(table).T.rename_axis(columns="removed")


STUDY = Study(Settings, {"main": Variant("the small world's model")}, trained=False)

EXPERIMENT = Experiment(
    about="Find a Calcutec model's heads that match a query to a demonstration, and ablate them.",
    study=STUDY,
    stages_module=__name__,
    summary=summary,
)
