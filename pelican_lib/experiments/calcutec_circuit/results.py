"""How much of a swap's effect some heads carry, from the records ``calcutec-circuit-*``."""

import pandas as pd

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.experiments.calcutec_circuit.settings import Settings
from pelican_lib.records import Record


def runs(variant: str) -> list[Record]:
    """A variant's records, one for each seed."""
    return member_records.runs(Settings.EXPERIMENT, variant)


def command(variant: str, seed: int) -> str:
    """The command that adds a record."""
    settings = Settings(profile="full", variant=variant, seed=seed)
    return f"{settings.command()} --out pelican_lib/recorded/{Settings.EXPERIMENT}-{variant}-{seed}"


def effects(table: pd.DataFrame, *by: str) -> pd.DataFrame:
    """For each kind of text: by how many nats the swap, and each patch, lowers the log-odds."""
    means = table.groupby(["texts", *by], sort=False).mean()
    moved = means.drop(columns=["clean", "step", "tokens"], errors="ignore")
    return moved.rsub(means["clean"], axis=0)


def shares(record: Record) -> pd.DataFrame:
    """The per cent of the swap's effect that each head carries, and the chosen ones together."""
    heads, moments = effects(record["heads"]), record["checkpoints"]
    together = effects(moments[moments["step"] == moments["step"].max()])["chosen"]
    return 100 * heads.assign(chosen=together).drop(columns="swapped").div(heads["swapped"], axis=0)
