"""The authors' published completions, as a study of one run. Each file is a ``method``."""

import pandas as pd

from pelican_lib.experiments.markup.rescored.settings import Settings
from pelican_lib.markup.steps import Kind
from pelican_lib.records import Record
from pelican_lib.studies import estimates
from pelican_lib.studies.study import Study, Variant

FEW_SLIPS = 3  # two wrong steps, and the output


def read(record: Record) -> pd.DataFrame:
    """The trials. One file asks a command twice, and that counts as two problems."""
    table = record["outcomes"]
    repeat = table.groupby(["task", "method", "problem"]).cumcount()
    return table.assign(
        credit=table["correct"],
        problem=estimates.identify(table[["task", "problem"]].assign(repeat=repeat)),
        loops=table["kind"] == Kind.LOOP,
        few_slips=table["wrong_steps"] <= FEW_SLIPS,
    )


_VARIANTS = {"logs": Variant("the authors' GPT-3 completions", scale="rescored")}
STUDY = Study(Settings, _VARIANTS, read, trained=False)
