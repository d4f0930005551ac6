"""The ledger's rows that need a model to be prompted."""

from functools import partial

from pelican_lib.experiments.markup import figures
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting import intervals
from pelican_lib.reporting.findings import FLOOR, Evidence, Finding, judge
from pelican_lib.reporting.rules import Beats
from pelican_lib.reporting.verdicts import RATIONALES, Claim

FEWEST_PROBLEMS = 50
_ALONE = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY)


def claims() -> list[Claim]:
    """The main finding, with an open model."""
    findings = [
        Finding(
            f"markup-open-{task}",
            f"On {title}, a small open model does better with both aids than with either.",
            "lead over the better of the two, in points",
            None,
            Beats(),
            partial(_lead, task, _ALONE),
            whose="ours",
            command=f"pelican run markup --profile full --set tasks={task}",
        )
        for task, title in {"scan": "SCAN", "addition": "addition"}.items()
    ]
    command = "pelican run markup --profile full --set tasks=scan"
    return [judge(finding, RATIONALES, command) for finding in findings]


def _lead(task: str, rivals: tuple[Variant, ...]) -> Evidence | None:
    """Judged on the recorded model that does best with both aids."""
    runs, variants = [], (Variant.BOTH, *rivals)
    for record in figures.records():
        table = record["outcomes"].query("task == @task")
        scores = {v: rows.to_numpy(float) for v, rows in table.groupby("variant")["correct"]}
        if all(len(scores.get(v, ())) >= FEWEST_PROBLEMS for v in variants):
            runs.append((record, scores))
    if not runs:
        return None
    record, scores = max(runs, key=lambda run: run[1][Variant.BOTH].mean())
    shares = {variant: intervals.proportion(scores[variant]).percent() for variant in variants}
    leads = [intervals.paired(scores[Variant.BOTH], scores[rival]) for rival in rivals]
    at_floor = max(share.value for share in shares.values()) < FLOOR
    return Evidence(
        min(leads, key=lambda lead: lead.value).percent(),
        [record],
        record.settings["model"],
        "; ".join(f"{variant.label}: {share}" for variant, share in shares.items()),
        obstacle="The stand-in model fails with every prompt, so it can't tell them apart"
        * at_floor,
    )
