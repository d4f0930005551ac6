"""Where do chains of thought fail on balanced proofs? Write their first steps for the model."""

from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from pydantic import Field

from pelican_lib.calcutec.prompts import COMMON, Prompt
from pelican_lib.calcutec.scoring import stop_tokens
from pelican_lib.calcutec.vocabulary import ARROW, COMMA
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import member
from pelican_lib.experiments.calcutec.ablations import DEPTH_2
from pelican_lib.experiments.calcutec.exam import PromptSet, draw_prompt_set, exam_digest
from pelican_lib.experiments.calcutec.paper import KINDS
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead
from pelican_lib.studies.estimates import accuracy
from pelican_lib.studies.rules import Beats
from pelican_lib.studies.selection import Selection

# By the count of a balanced proof's three steps that the model is given.
HINTS = {0: "unaided", 1: "given one branch", 2: "given both"}


class Settings(member.MemberSettings):
    """Which model of the study, and how many tasks. ``seed`` is the model's number there."""

    EXPERIMENT: ClassVar[str] = "calcutec-hints"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"tasks": 2}}

    tasks: int = Field(240, ge=2, le=1000, description="Tasks of each kind, with 4 prompts each.")


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that is in the cache is not trained again."""
    from pelican_lib.experiments.calcutec import stages

    exam, source = draw_exam(settings), settings.of_model()
    model = stages.train(source, stages.make_corpus(source)).model
    parts = [
        finish(model, prompt_set, given, source.chain_tokens)
        for prompt_set in exam
        for given in HINTS
    ]
    tables, facts = {"outcomes": pd.concat(parts, ignore_index=True)}, settings.model_facts(model)
    return save_record(settings, tables, fingerprint=exam_digest(exam), facts=facts, out=out)


def draw_exam(settings: Settings) -> list[PromptSet]:
    """The exam's own prompts of 4 chains of thought on balanced inputs."""
    world = make_world(settings.of_model())
    return [
        draw_prompt_set(world, k, "balanced-4", 4, True, settings.tasks, 4, world.seed)
        for k in KINDS
    ]


def hint(prompt: Prompt, given: int) -> list[int]:
    """What follows the query's arrow in the first steps of its proof. No label is in it."""
    atom_tokens, tokens = prompt.task.inputs.world.vocabulary.atom_tokens, []
    for step in prompt.query.steps[:given]:
        tokens += [*atom_tokens(step.antecedents), ARROW, *atom_tokens([step.consequent]), COMMA]
    return tokens[len(prompt.query.premises) + 1 :]


def finish(model: Any, prompt_set: PromptSet, given: int, limit: int) -> pd.DataFrame:
    """A row for each prompt: the model's credit, and whether its chain holds ``both`` branches."""
    from pelican_lib.inference.tokens import greedy

    hints = [hint(prompt, given) for prompt in prompt_set.prompts]
    texts = [
        p.tokens(chain=True) + start for p, start in zip(prompt_set.prompts, hints, strict=True)
    ]
    ends = greedy(model, texts, max_new_tokens=limit, stop_ids=stop_tokens(COMMON))
    marks = []
    for prompt, start, end in zip(prompt_set.prompts, hints, ends, strict=True):
        branches = prompt.query.steps[-1].antecedents
        needed = prompt.task.inputs.world.vocabulary.atom_tokens(branches)
        right = end[-1] == prompt.verbalizer(prompt.query.label, COMMON)
        marks.append({"given": given, "r1r2": float(right), "both": {*needed} <= {*start, *end}})
    return prompt_set.floor.join(pd.DataFrame(marks))


def summary(record: Record) -> pd.DataFrame:
    """Accuracy on balanced inputs with each hint, beside the overlap rule."""
    columns = {}
    for kind, rows in _read(record).groupby("kind", observed=True, sort=False):
        hinted = {name: rows[rows["given"] == given] for given, name in HINTS.items()}
        columns[kind] = {name: f"{accuracy(part):.0f}" for name, part in hinted.items()}
        columns[kind]["overlap rule"] = f"{accuracy(hinted[HINTS[0]], 'overlap'):.0f}"
    return pd.DataFrame(columns)


_read = member.read_with("given")
STUDY = member.study_of(Settings, DEPTH_2, read=_read)
_GIVEN_BOTH = Selection(HINTS[2], STUDY, DEPTH_2, {"given": 2})
_CLAIM = Claim(
    "calcutec-balanced-hints",
    "If topics lie two steps deep, chains of thought on balanced proofs gain once the two "
    "branches are derived for them.",
    "lead in points, with 4 shots",
    Lead(first=_GIVEN_BOTH, rivals=(_GIVEN_BOTH.but(HINTS[0], given=0),), rule=Beats()),
    "05_in_context",
    whose="ours",
)

EXPERIMENT = Experiment(
    about="Start a Calcutec model's chain of thought for it, to find the step that it can't take.",
    study=STUDY,
    stages_module=__name__,
    summary=summary,
    claims=[_CLAIM],
)
