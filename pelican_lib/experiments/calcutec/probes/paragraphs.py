"""Why do long plain prompts fail? Ask a model twice, the second time in half as many paragraphs."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from pelican_lib.calcutec.baselines import credit
from pelican_lib.calcutec.prompts import COMMON
from pelican_lib.calcutec.vocabulary import COMMA, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import member
from pelican_lib.experiments.calcutec.ablations import DEEP, DEPTH_2, READINGS
from pelican_lib.experiments.calcutec.exam import HEADLINE, PromptSet, draw_prompt_set, exam_digest
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.reporting import style
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.comparisons import Lead
from pelican_lib.studies.rules import Beats
from pelican_lib.studies.selection import Selection

SHOTS = (4, 8, 12, 16, 20, 24)
LAYOUTS = {False: "a paragraph each", True: "two to a paragraph"}
MEASURES = {"full_stop": "probability of a full stop, %", "r1r2": "accuracy, %"}


class Settings(member.MemberSettings):
    """Which model of the study, and how many tasks. ``seed`` is the model's number there."""

    EXPERIMENT: ClassVar[str] = "calcutec-paragraphs"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"tasks": 2}}

    tasks: int = Field(240, ge=2, le=1000, description="Single tasks, with 4 prompts each.")


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that is in the cache is not trained again."""
    from pelican_lib.experiments.calcutec import stages

    exam, source = draw_exam(settings), settings.of_model()
    model = stages.train(source, stages.make_corpus(source)).model
    parts = [answer(model, prompt_set, joined) for prompt_set in exam for joined in LAYOUTS]
    tables, facts = {"outcomes": pd.concat(parts, ignore_index=True)}, settings.model_facts(model)
    return save_record(settings, tables, fingerprint=exam_digest(exam), facts=facts, out=out)


def draw_exam(settings: Settings) -> list[PromptSet]:
    """Plain prompts of the exam's own single tasks, up to more shots than it has."""
    world = make_world(settings.of_model())
    return [
        draw_prompt_set(world, *HEADLINE, n, False, settings.tasks, 4, world.seed) for n in SHOTS
    ]


def join(tokens: list[int]) -> list[int]:
    """Turn every second semicolon into a comma. The query keeps a paragraph of its own."""
    joined = np.array(tokens)
    joined[np.flatnonzero(joined == SEMICOLON)[-2::-2]] = COMMA
    return joined.tolist()


def answer(model: Any, prompt_set: PromptSet, joined: bool) -> pd.DataFrame:
    """A row for each prompt: the model's credit, and its probability of a full stop."""
    from pelican_lib.inference.tokens import log_probabilities

    texts = [join(p.tokens()) if joined else p.tokens() for p in prompt_set.prompts]
    rows, marks = log_probabilities(model, texts, [[-1]] * len(texts)), []
    for prompt, (scores,) in zip(prompt_set.prompts, rows, strict=True):
        label = prompt.query.label
        right, wrong = (scores[prompt.verbalizer(each, COMMON)] for each in (label, 1 - label))
        stop = round(float(np.exp(scores[FULL_STOP])), 2)
        marks.append({"joined": joined, "r1r2": credit(right, wrong), "full_stop": stop})
    return prompt_set.floor.join(pd.DataFrame(marks))


def summary(record: Record) -> pd.DataFrame:
    """Both measures, by the count of demonstrations and how they are written."""
    means = 100 * record["outcomes"].groupby(["joined", "shots"])[[*MEASURES]].mean()
    return means.rename(index=LAYOUTS, level="joined").rename(columns=MEASURES).round(1)


def by_shots(variant: str) -> Figure:
    """Both measures against demonstrations, with a line for each seed."""
    figure, panels = style.new_figure(1, 2, height=2.9, sharex=True)
    rows = STUDY.trials(variant)
    for (joined, name), line in zip(LAYOUTS.items(), ("o-", "s--"), strict=True):
        for seed, run in rows[rows["joined"] == joined].groupby("replicate"):
            means = 100 * run.groupby("shots")[[*MEASURES]].mean()
            options = {"color": style.BLUE if joined else style.RED, "label": "" if seed else name}
            for axes, column in zip(panels, MEASURES, strict=True):
                axes.plot(means[column], line, markersize=3, linewidth=1.2, **options)
    for axes, measure in zip(panels, MEASURES.values(), strict=True):
        axes.set(xlabel="demonstrations", xticks=rows["shots"].unique(), ylabel=measure)
    panels[1].plot(100 * rows.groupby("shots")["overlap"].mean(), "k-.", label="overlap rule")
    panels[1].set_ylim(45, 100)
    style.chance_line(panels[1], 50)
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def _claim(name: str, variant: str) -> Claim:
    joined = Selection("joined", STUDY, variant, {"shots": 24, "joined": True})
    # A prompt of 8 shots has no need of joining, so a gain there would be the comma's.
    short = joined.but("8 shots, joined", shots=8)
    test = Lead(
        first=joined,
        rivals=(joined.but("apart", joined=False),),
        rule=Beats(),
        baselines=(short, short.but("8 shots, apart", joined=False)),
    )
    return Claim(
        name,
        "A prompt of more paragraphs than a document has gains if they are joined in pairs.",
        f"lead in points, with 24 plain shots, where {READINGS[variant]}",
        test,
        "05_in_context",
        whose="ours",
    )


STUDY = member.study_of(Settings, DEPTH_2, DEEP, "study-no-skip", read=member.read_with("joined"))

EXPERIMENT = Experiment(
    about="Write a Calcutec prompt in fewer paragraphs, to find why long prompts fail.",
    study=STUDY,
    stages_module=__name__,
    summary=summary,
    claims=[
        _claim("calcutec-joined-paragraphs", DEPTH_2),
        _claim("calcutec-joined-paragraphs-deep", DEEP),
    ],
)
