"""The ledger's rows that rest on the small trained models."""

from functools import partial

from pelican_lib.experiments.markup_trained import figures
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.intervals import unpaired
from pelican_lib.reporting.rules import Beats
from pelican_lib.reporting.verdicts import RATIONALES, Claim

MASTERED = 90
_RIVALS = (Variant.MARKUP_ONLY, Variant.RATIONALE_ONLY, Variant.NEITHER)
_TESTS = {
    "addition": ("addition", "sums of 14 digits"),
    "scan": ("SCAN", f"commands of over {LONGEST_TRAINING_ANSWER} actions"),
}


def claims() -> list[Claim]:
    """The paper's thesis, tried on each task with models that learn it from short inputs."""
    findings = [
        Finding(
            f"markup-trained-{task}",
            f"In a model trained from nothing, rationale and markup together carry {title} from "
            "short inputs to long ones, better than either or neither.",
            f"lead over the best of the other three on {test}, in points",
            None,
            Beats(),
            partial(_evidence, task),
            whose="ours",
            command=f"pelican run markup-trained --profile full --set task={task}",
        )
        for task, (title, test) in _TESTS.items()
    ]
    return [judge(finding, RATIONALES) for finding in findings]


def _evidence(task: str) -> Evidence | None:
    """A rival that never learnt the training lengths has had no fair chance on the long ones."""
    if not (runs := figures.records(task, "jumps")):
        return None
    table, trained = figures.outcomes(*runs), figures.longest_trained(runs[0])
    long = table[table["length"] > trained if task == "scan" else table["length"] == 14]
    if not {Variant.BOTH, *_RIVALS} <= set(long["variant"]):
        return None
    scores, short = (
        {v: figures.accuracy(rows[rows["variant"] == v]) for v in (Variant.BOTH, *_RIVALS)}
        for rows in (long, table[table["length"] == trained])
    )
    unlearnt = " and ".join(v.label for v in _RIVALS if short[v].value < MASTERED)
    return Evidence(
        unpaired(
            scores[Variant.BOTH], max(map(scores.__getitem__, _RIVALS), key=lambda e: e.value)
        ),
        runs,
        f"{runs[0].facts['parameters']:,} parameters; every variant read as many tokens",
        "; ".join(f"{variant.label}: {score}" for variant, score in scores.items()),
        seeds=int(long.groupby("variant")["seed"].nunique().min()),
        obstacle=unlearnt and f"With {unlearnt}, the model never mastered the training lengths",
    )
