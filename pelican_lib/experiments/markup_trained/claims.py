"""The ledger's rows that rest on the small trained models."""

from dataclasses import replace

import pandas as pd

from pelican_lib.experiments.markup_trained import figures
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.variants import Variant
from pelican_lib.records import commands
from pelican_lib.reporting.verdicts import RATIONALES, Claim, holds

_RIVALS = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY, Variant.NEITHER)
_RULE = (
    "On {}, the interval with both aids lies above those of markup only, rationale only and "
    "neither, each trained on as many tokens."
)


def claims() -> list[Claim]:
    """The paper's thesis, tried on each task with models that learn it from short inputs."""
    thesis = "Only rationale and markup together carry {} from short inputs to long ones"
    addition = Claim(
        id="markup-trained-addition",
        paper=RATIONALES,
        claim=thesis.format("addition"),
        paper_value="about 60 at 14 digits, prompted",
        rule=_RULE.format("sums of 14 digits"),
        command="pelican run markup-trained --profile full",
        note="Not all four models are recorded.",
    )
    scan = replace(
        addition,
        id="markup-trained-scan",
        claim=thesis.format("SCAN"),
        paper_value="95.2, prompted",
        rule=_RULE.format(f"commands of over {LONGEST_TRAINING_ANSWER} actions"),
        command=f"{addition.command} --set task=scan",
    )
    return [_judge(addition, "addition"), _judge(scan, "scan")]


def _judge(claim: Claim, task: str) -> Claim:
    runs = figures.records(task, "jumps")
    if not runs:
        return claim
    table = figures.outcomes(*runs)
    trained = figures.longest_trained(runs[0])
    long = table[table["length"] > trained if task == "scan" else table["length"] == 14]
    if not {Variant.BOTH, *_RIVALS} <= set(long["variant"]):
        return claim

    def of(rows: pd.DataFrame, variant: Variant) -> pd.DataFrame:
        return rows[rows["variant"] == variant]

    both, *rivals = (figures.accuracy(of(long, variant)) for variant in (Variant.BOTH, *_RIVALS))
    short = {v: figures.accuracy(of(table[table["length"] == trained], v)) for v in _RIVALS}
    unlearnt = [f"{v.label} ({score.value:.0f})" for v, score in short.items() if score.value < 90]
    seeds = table["seed"].nunique()
    return replace(
        claim,
        value=both,
        control="; ".join(f"{v.label}: {score}" for v, score in zip(_RIVALS, rivals, strict=True)),
        setting=f"{runs[0].facts['parameters']:,} parameters, trained from nothing; "
        + ("one seed" if seeds == 1 else f"{seeds} seeds"),
        command=commands(runs),
        verdict=holds(all(both.low > rival.high for rival in rivals), paper_scale=False),
        note=f"Under 90 on the training lengths too: {', '.join(unlearnt)}." if unlearnt else "",
    )
