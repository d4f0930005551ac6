"""Open a model, let it complete the prompts, and record how far it got."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.experiments.markup import conditions as planning
from pelican_lib.experiments.markup import figures
from pelican_lib.experiments.markup.conditions import Condition
from pelican_lib.experiments.markup.settings import PromptingSettings, Settings
from pelican_lib.files.storage import digest
from pelican_lib.inference.interface import Generator, Request
from pelican_lib.inference.server import ServerModel
from pelican_lib.markup.prompts import stop_strings
from pelican_lib.markup.task import Task
from pelican_lib.markup.verifier import accepts
from pelican_lib.records import Record
from pelican_lib.records.writing import default_folder, save_record

SYSTEM_MESSAGE = (
    "The user's message ends with an unfinished example. Write the rest of that example, in "
    "exactly the format of the earlier ones, and nothing else."
)
PROBE_COLUMNS = ["task", "variant", "length", "step", "is_output", "correct"]


@contextmanager
def open_model(settings: Settings) -> Iterator[Generator]:
    """The model that the settings name. A server that we start ends with the block."""
    if settings.server:
        yield ServerModel(settings.model, settings, system=SYSTEM_MESSAGE)
        return
    from pelican_lib.inference import llama_cpp, local  # a server's user needn't wait for torch

    if not settings.llama_cpp:
        yield local.LocalModel.load(
            settings.model,
            settings.device,
            settings.precision,
            reasoning_budget=settings.reasoning_budget,
        )
        return
    with llama_cpp.serve(settings.model, settings.llama_cpp, slots=settings.concurrency) as server:
        served = settings.replace(server=server.address, llama_cpp="")
        yield ServerModel(settings.model, served, system=SYSTEM_MESSAGE, revision=server.revision)


def token_limit(settings: PromptingSettings, model: Generator, condition: Condition) -> int:
    """The most tokens that a completion may take."""
    count = getattr(model, "count_tokens", planning.guess_tokens)
    return settings.max_new_tokens or condition.token_limit(count)


def complete(settings: Settings, model: Generator, condition: Condition) -> pd.DataFrame:
    """Greedy completions of a condition's prompts, each scored and verified."""
    prompts, limit, stop = _whole(settings, model, condition)
    return condition.outcomes(model.generate(prompts, max_new_tokens=limit, stop=stop))


def probe(settings: Settings, model: Generator, condition: Condition) -> list[tuple[Any, ...]]:
    """Whether the model writes a right step when all the steps before it are written for it."""
    chosen = planning.probe_steps(settings, condition)
    if not chosen:
        return []
    task, prefixes = condition.task, _right_prefixes(settings, condition)
    lines = [solution.split("\n") for solution in condition.solutions]
    prompts, limit, stop = _steps(settings, model, condition)
    completions = model.generate(prompts, max_new_tokens=limit, stop=stop)
    rows = []
    for (index, step), prefix, completion in zip(chosen, prefixes, completions, strict=True):
        problem, is_output = condition.problems[index], step + 2 == len(lines[index])
        right = completion.finish == "stop" and accepts(task, problem, prefix, completion.text)
        length = task.length(problem)
        rows.append((task.name, str(condition.variant), length, step + 1, is_output, right))
    return rows


def evaluate(
    settings: Settings, model: Generator, conditions: Sequence[Condition], out: Path | None = None
) -> Record:
    """Complete and probe each condition, and record the outcomes."""
    if isinstance(model, ServerModel):
        model.check_affordable(
            ask(settings, model, c) for c in conditions for ask in (_whole, _steps)
        )
    started, outcomes, probes = (time.perf_counter(), time.process_time()), [], []
    for condition in conditions:
        outcomes.append(complete(settings, model, condition))
        probes += probe(settings, model, condition)
    facts: dict[str, Any] = {
        "model_revision": getattr(model, "revision", ""),
        "length_names": {c.task.name: c.task.length_name for c in conditions},
        "seconds": time.perf_counter() - started[0],
        "cpu_seconds": time.process_time() - started[1],
    }
    tables = {
        "outcomes": pd.concat(outcomes),
        "probes": pd.DataFrame(probes, columns=PROBE_COLUMNS),
    }
    own = planning.unplanned(conditions, planning.plan(settings))
    if isinstance(model, ServerModel):
        print(model.account())
        facts |= {"served": model.served, "reused_replies": model.reused}
        # The command is the same for each model behind an address, and the folder must not be.
        out = out or default_folder(settings, own | {"served": digest(model.served)})
    elif getattr(model, "name", None) != settings.model:
        own["model"] = facts["model_revision"] or type(model).__qualname__
    mark = planning.fingerprint(conditions)
    return save_record(settings, tables, fingerprint=mark, facts=facts, out=out, own=own)


def run(
    settings: Settings, out: Path | None = None, tasks: Sequence[Task[Any]] | None = None
) -> Record:
    """Plan, say what it will cost, and evaluate. ``tasks`` replace those that the settings name."""
    settings = settings.replace(tasks=tasks) if tasks else settings
    conditions = planning.plan(settings)
    print(planning.estimate(settings, conditions), flush=True)
    with open_model(settings) as model:
        record = evaluate(settings, model, conditions, out)
    if warning := figures.reasoning_warning(record):
        print(f"Warning: {warning}", file=sys.stderr)
    return record


def _whole(settings: Settings, model: Generator, condition: Condition) -> Request:
    chat = settings.endpoint == "chat"
    prompts = condition.prompts if chat else condition.opened_prompts
    limit = token_limit(settings, model, condition)
    return Request(prompts, limit, stop_strings(condition.variant, chat))


def _steps(settings: Settings, model: Generator, condition: Condition) -> Request:
    prompts, chosen = condition.prompts, planning.probe_steps(settings, condition)
    pairs = zip(chosen, _right_prefixes(settings, condition), strict=True)
    asked = [prompts[index] + prefix for (index, _), prefix in pairs]
    return Request(asked, token_limit(settings, model, condition), ["\n"])


def _right_prefixes(settings: Settings, condition: Condition) -> list[str]:
    lines = [solution.split("\n") for solution in condition.solutions]
    chosen = planning.probe_steps(settings, condition)
    return ["\n".join(lines[index][: step + 1]) + "\n" for index, step in chosen]
