"""The fine-tuned T5 that the book reports, and its outcomes as trials."""

from collections.abc import Sequence

import pandas as pd

from pelican_lib.experiments.markup.t5.settings import Settings
from pelican_lib.records import Record
from pelican_lib.studies import estimates
from pelican_lib.studies.study import Study, Variant

_ONE_PASS = {
    "profile": "paper",
    "examples": 51_200,
    "epochs": 1,
    "batch_size": 32,
    "learning_rate": 0.0006,
    "dropout": False,
}


def read(record: Record) -> pd.DataFrame:
    """A run's trials."""
    table = record["outcomes"]
    question = table[["instruction"]].assign(repeat=table.groupby("instruction").cumcount())
    return table.assign(
        credit=table["correct"],
        problem=estimates.identify(question),
        trained_length=table["length"] <= 5,
        past_6_digits=table["length"] > 6,
    )


def describe(records: Sequence[Record]) -> str:
    """The model, and how much it read."""
    settings = records[0].settings
    return f"{settings['model']}, after {settings['examples'] * settings['epochs']:,} sums"


_VARIANTS = {"one-pass": Variant("T5-base, after one pass", _ONE_PASS, seeds=3, slow=True)}
STUDY = Study(Settings, _VARIANTS, read, describe)
