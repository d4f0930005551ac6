"""Answers as trials. A draw of demonstrations is a replicate, and a data set a stratum."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pelican_lib.experiments.experiment import Comparable, task_of
from pelican_lib.experiments.verbalizers.plan import STANDARD
from pelican_lib.files.storage import digest
from pelican_lib.records import Record
from pelican_lib.studies import estimates
from pelican_lib.verbalizers.datasets import TITLES


def read(record: Record) -> pd.DataFrame:
    """A row for each answer, beside the facts of its prompt."""
    prompts = record["prompts"].drop(columns=["lines", "labels"])
    rows = record["outcomes"].join(prompts, on="prompt")
    files = {name: digest(facts["checksums"]) for name, facts in record.facts["datasets"].items()}
    sentence = pd.DataFrame({"file": rows["dataset"].map(files), "line": rows["line"]})
    return rows.assign(
        credit=rows["predicted"] == rows["label"],
        problem=estimates.identify(sentence),
        replicate=rows["draw"],
        stratum=rows["dataset"],
    )


def chance(record: Record) -> float:
    """The accuracy of a guess, in points."""
    return 100 / len(next(iter(record.facts["datasets"].values()))["labels"])


def comparable(record: Record) -> Comparable:
    """Each data set is a test, and each scheme an arm."""
    usual = {"condition": STANDARD, "shots": record.settings["shots"]}
    rows = estimates.where(read(record), usual)
    rows = rows.assign(test=rows["dataset"], x=np.nan, arm=rows["scheme"])
    return Comparable(rows, task_of(record, "test"), chance=chance(record))


def describe(records: Sequence[Record]) -> str:
    """The model and the size of the samples of some runs of one variant."""
    titles = [TITLES[name] for record in records for name in record.facts["datasets"]]
    settings = records[0].settings
    return (
        f"{records[0].facts['model']} on {', '.join(titles)}: {len(settings['draws'])} draws of "
        f"{settings['shots']} demonstrations, each with {settings['limit']} test sentences"
    )
