"""The ledger's rows that need a model to be prompted."""

from dataclasses import replace

from pelican_lib.experiments.markup import figures
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting import intervals
from pelican_lib.reporting.verdicts import RATIONALES, Claim, effect

FEWEST_PROBLEMS = 50
_AT_THE_FLOOR = "This model fails with every prompt, so it can't show a difference between them."
_ALONE = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY)


def claims() -> list[Claim]:
    """The inverted prompt, which has no log, and the main finding with an open model."""
    inverted = "Table 1: the output before the explanation does far worse on SCAN"
    open_model = "Prompted with rationale and markup, a model beats either alone on {}"
    return [
        _lead("scan-inverted", inverted, "30.0 against 95.2", "scan", (Variant.INVERTED,)),
        _lead("open-scan", open_model.format("SCAN"), "95.2 against 22.5", "scan", _ALONE),
        _lead("open-addition", open_model.format("addition"), "ahead", "addition", _ALONE),
    ]


def _lead(name: str, text: str, paper: str, task: str, rivals: tuple[Variant, ...]) -> Claim:
    """Judged on the recorded model that does best with both aids."""
    claim = Claim(
        id=f"markup-{name}",
        paper=RATIONALES,
        claim=text,
        paper_value=paper,
        rule=f"On at least {FEWEST_PROBLEMS} shared problems, the interval of the lead of "
        f"rationale and markup lies above 0 against: {', '.join(r.label for r in rivals)}.",
        command=f"pelican run markup --profile full --set tasks={task}",
        note="text-davinci-002 is retired, and no open model is recorded on these prompts.",
    )
    runs = []
    for record in figures.records():
        table = record["outcomes"].query("task == @task")
        scores = {v: rows.to_numpy(float) for v, rows in table.groupby("variant")["correct"]}
        if all(len(scores.get(v, ())) >= FEWEST_PROBLEMS for v in (Variant.BOTH, *rivals)):
            runs.append((record, scores))
    if not runs:
        return claim
    record, scores = max(runs, key=lambda run: run[1][Variant.BOTH].mean())
    leads = [intervals.mean(scores[Variant.BOTH] - scores[rival]) for rival in rivals]
    return replace(
        claim,
        value=intervals.proportion(scores[Variant.BOTH]).percent(),
        control="; ".join(
            f"{r.label}: {intervals.proportion(scores[r]).percent()}" for r in rivals
        ),
        setting=record.settings["model"],
        command=record.command,
        verdict=effect(min(leads, key=lambda lead: lead.low), paper_scale=False),
        note=_AT_THE_FLOOR if max(each.mean() for each in scores.values()) < 0.1 else "",
    )
