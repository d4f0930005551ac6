"""The records of an experiment that tests each seed of a model in the paper's world."""

from collections.abc import Sequence

import pandas as pd

from pelican_lib.experiments.calcutec.ablations import ABLATIONS, MAIN
from pelican_lib.experiments.calcutec.evidence import describe
from pelican_lib.experiments.calcutec.member import MemberSettings
from pelican_lib.records import Record, recorded
from pelican_lib.reporting.findings import Evidence
from pelican_lib.reporting.intervals import Estimate


def runs(experiment: str, variant: str = MAIN) -> list[Record]:
    """The records on one model of the study, a seed each."""
    return [r for r in recorded(experiment).values() if r.settings["variant"] == variant]


def commands(settings: type[MemberSettings]) -> str:
    """The commands that add them all to the book."""
    return " && ".join(
        f"{settings(profile='full', variant=MAIN, seed=seed).command()} "
        f"--out pelican_lib/recorded/{settings.EXPERIMENT}-{seed}"
        for seed in range(ABLATIONS[MAIN].seeds)
    )


def outcomes(records: Sequence[Record]) -> pd.DataFrame:
    """Their prompts in one table. Each seed has a world of its own."""
    parts = [record["outcomes"].assign(replicate=i, world=i) for i, record in enumerate(records)]
    return pd.concat(parts, ignore_index=True)


def evidence(value: Estimate, records: Sequence[Record], control: str) -> Evidence:
    """A value that was measured on these records, for the ledger."""
    facts, seeds = records[0].facts, len(records)
    setting = describe(facts["atoms"], facts["parameters"], seeds, worlds=seeds)
    return Evidence(value, records, setting, control, seeds=seeds)
