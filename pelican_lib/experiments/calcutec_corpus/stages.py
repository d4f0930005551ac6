"""The stages of a survey: measure the corpus, score the baselines, record."""

import time
from pathlib import Path

import pandas as pd

from pelican_lib.calcutec import statistics
from pelican_lib.calcutec.corpus import AnnotatedCorpus, distinct_proofs, generate
from pelican_lib.calcutec.settings import Kind
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec.data import fingerprint
from pelican_lib.experiments.calcutec.exam import Sheet, draw_sheet
from pelican_lib.experiments.calcutec_corpus.settings import Settings
from pelican_lib.records import Record, save_record

TABLE_1_KINDS: tuple[Kind, ...] = ("single", "double", "triple")


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    started, cpu_started = time.perf_counter(), time.process_time()
    world, corpus, exam = make_world(settings), generate(settings), draw_exam(settings)
    # In the paper's world the exact reader weighs millions of tasks for each prompt on triples.
    outcomes = [sheet.floor if sheet.kind == "triple" else sheet.baselines for sheet in exam]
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


def draw_exam(settings: Settings) -> list[Sheet]:
    """The prompts of the paper's Table 1."""
    world = make_world(settings)
    sizes = (settings.tasks, settings.queries, world.seed)
    return [
        draw_sheet(world, kind, "branching-3", 4, chain, *sizes)
        for kind in TABLE_1_KINDS
        for chain in (False, True)
    ]
