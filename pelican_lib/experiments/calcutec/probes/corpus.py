"""What does a corpus look like, and what can be scored on its tasks with no model at all?"""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pydantic import Field

from pelican_lib.calcutec import statistics
from pelican_lib.calcutec.corpus import AnnotatedCorpus, distinct_proofs, generate
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec.data import fingerprint
from pelican_lib.experiments.calcutec.exam import PromptSet, draw_prompt_set
from pelican_lib.experiments.calcutec.paper import KINDS
from pelican_lib.experiments.calcutec.trials import FORMATS, select
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.reporting import style
from pelican_lib.settings import ExperimentSettings
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.estimates import accuracy
from pelican_lib.studies.evidence import Check, Found
from pelican_lib.studies.rules import exactly
from pelican_lib.studies.study import Study, Variant


class Settings(ExperimentSettings, CorpusSettings):
    """The corpus, and how many prompts. Every profile but `smoke` takes the paper's world."""

    EXPERIMENT: ClassVar[str] = "calcutec-corpus"
    PLUGINS: ClassVar[tuple[str, ...]] = ("perturbations",)
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            "atoms": 40,
            "rules_per_atom": 3,
            "min_depth": 3,
            "documents": 50,
            "tasks": 2,
            "queries": 4,
        },
        "quick": {"documents": 3000, "tasks": 10, "queries": 8},
    }

    pronouns: Literal["stable"] = Field("stable", description="The survey finds topics by these.")
    tasks: int = Field(50, ge=1, le=1000, description="Tasks of each kind.")
    queries: int = Field(20, ge=4, le=1000, multiple_of=4, description="4-shot prompts for a task.")


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    started, cpu_started = time.perf_counter(), time.process_time()
    world, corpus, exam = make_world(settings), generate(settings), draw_exam(settings)
    # In the paper's world the exact reader weighs millions of tasks for each prompt on triples.
    outcomes = [
        prompt_set.floor if prompt_set.kind == "triple" else prompt_set.baselines
        for prompt_set in exam
    ]
    tables = {
        "lengths": lengths(settings, corpus),
        "outcomes": pd.concat(outcomes, ignore_index=True),
    }
    facts = {
        "tokens": len(corpus.tokens),
        "distinct_proofs": distinct_proofs(world, corpus.entries),
        "well_formed_share": statistics.well_formed_share(world, corpus),
        "left_branching_share": statistics.left_branching_share(world, corpus),
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
    }
    return save_record(
        settings, tables, fingerprint=fingerprint(corpus, exam), facts=facts, out=out
    )


def lengths(settings: Settings, corpus: AnnotatedCorpus) -> pd.DataFrame:
    """The corpus's histograms, beside those of one in which nothing is skipped."""
    corpora = {"before": generate(settings.replace(p_skip=0)), "after": corpus}
    tables = [statistics.histograms(each).assign(skipping=name) for name, each in corpora.items()]
    return pd.concat(tables, ignore_index=True)


def draw_exam(settings: Settings) -> list[PromptSet]:
    """Prompts of 4 shots on inputs of three premises."""
    world = make_world(settings)
    sizes = (settings.tasks, settings.queries, world.seed)
    return [
        draw_prompt_set(world, kind, "branching-3", 4, chain, *sizes)
        for kind in KINDS
        for chain in (False, True)
    ]


def summary(record: Record) -> pd.DataFrame:
    """What needs no model, at 4 shots."""
    outcomes, table = record["outcomes"], {}
    for format, name in FORMATS.items():
        for kind in outcomes["kind"].unique():
            rows = select(outcomes, format, 4, kind=kind)
            table[name, kind] = {
                "overlap rule": f"{accuracy(rows, 'overlap')}",
                "Bayesian reader": f"{accuracy(rows, 'bayes')}" if rows["bayes"].count() else "–",
            }
    return pd.DataFrame(table).T


def mean_lengths(lengths: pd.DataFrame) -> pd.DataFrame:
    """The mean of each measure, before and after skipping."""
    totals = lengths.assign(total=lengths["value"] * lengths["count"])
    sums = totals.groupby(["measure", "skipping"], sort=False)[["total", "count"]].sum()
    means = (sums["total"] / sums["count"]).unstack()
    ordered = means.loc[lengths["measure"].unique(), lengths["skipping"].unique()]
    return ordered.rename_axis(index=None, columns=None)


def histograms(lengths: pd.DataFrame) -> Figure:
    """The paper's Figure 3."""
    figure, grid = style.new_figure(2, 2, height=2.2)
    for axes, (measure, rows) in zip(
        grid.flat, lengths.groupby("measure", sort=False), strict=True
    ):
        low, high = rows["value"].min(), rows["value"].max()
        width = 1 + (high - low) // 60
        edges = np.arange(low - 0.5, high + width, width)
        for skipping, part in rows.groupby("skipping", sort=False):
            shares = 100 * part["count"] / part["count"].sum()
            axes.hist(part["value"], edges, weights=shares, alpha=0.6, label=f"{skipping} skipping")
        axes.set(xlabel=measure, ylabel="share, %")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _setting(record: Record) -> str:
    return f"{record.settings['atoms']} atoms, {record.settings['documents']:,} documents"


def _skipping_shortens(records: Sequence[Record]) -> Found:
    means = mean_lengths(records[0]["lengths"])
    before, after = (means[column][statistics.MEASURES[0]] for column in ("before", "after"))
    decision = exactly((means["after"] < means["before"]).all(), "All four means fall")
    return Found(float(after), decision, _setting(records[0]), {"before skipping": float(before)})


def _always(fact: str, records: Sequence[Record]) -> Found:
    share = records[0].facts[fact]
    return Found(100.0 * share, exactly(share == 1, "There is no exception"), _setting(records[0]))


STUDY = Study(Settings, {"paper": Variant("the paper's world")}, trained=False)
_check = partial(Check, STUDY, "paper")
# Figure 3 is a finding. The other two are illustrations, which we check our generator by.
_CLAIMS = [
    Claim(
        "calcutec-figure-3",
        "Figure 3: skipping shortens documents, and brings the topic forward.",
        "mean tokens in a document, after skipping",
        _check("The mean of each of the figure's four measures falls.", _skipping_shortens),
        "03_language",
        paper_value="histograms",
    ),
    Claim(
        "calcutec-figure-1",
        "Our documents have the form of Figure 1: paragraphs of steps.",
        "percentage of documents",
        _check("Every document matches the grammar.", partial(_always, "well_formed_share")),
        "03_language",
        whose="ours",
    ),
    Claim(
        "calcutec-figure-4",
        "By default our topics are derived as in Figure 4: by left-branching proofs of depth 2.",
        "percentage of derivations",
        _check(
            "Every derivation of a document's topics has that shape.",
            partial(_always, "left_branching_share"),
        ),
        "03_language",
        whose="ours",
    ),
]

EXPERIMENT = Experiment(
    about="Measure a Calcutec corpus, and score the baselines that need no model.",
    study=STUDY,
    stages_module=__name__,
    summary=summary,
    claims=_CLAIMS,
)
