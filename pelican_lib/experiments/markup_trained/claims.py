"""The ledger's rows that rest on the small trained models."""

from functools import partial

import pandas as pd

from pelican_lib.experiments.markup_trained import figures, study
from pelican_lib.markup.scan_grammar import LONGEST_TRAINING_ANSWER
from pelican_lib.markup.variants import Variant
from pelican_lib.records import Record
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.intervals import unpaired
from pelican_lib.reporting.rules import Beats, Reaches
from pelican_lib.reporting.verdicts import RATIONALES, Claim

MASTERED = 90
_TAGS = {"scan": ("counters", "1"), "addition": ("letters", "A")}
_UNSEEN = "The control never reads a letter past F, and its digits are never shuffled."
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
            partial(_lead, task, _RIVALS),
            whose="ours",
            command=study.command(f"{task}-1"),
        )
        for task, (title, test) in _TESTS.items()
    ]
    findings += [
        Finding(
            "markup-scan-inverted",
            "Table 1: on SCAN, a rationale that comes after the output helps far less.",
            "lead of the rationale that comes first, in points",
            65.2,
            Beats(65.2),
            partial(_lead, "scan", (Variant.INVERTED,)),
            note="text-davinci-002 is retired, and the authors published no log of this prompt.",
            command=study.command("scan-1"),
        ),
        *(
            Finding(
                f"markup-trained-{task}-augmentation",
                f"A model trained from nothing needs {tags} that start anywhere, "
                "besides both aids.",
                f"lead over {tags} that always start at {first}, on {_TESTS[task][1]}, in points",
                None,
                Beats(),
                partial(_augmentation, task),
                whose="ours",
                note=_UNSEEN * (task == "addition"),
                command=study.command(f"{task}-fixed-0"),
            )
            for task, (tags, first) in _TAGS.items()
        ),
        Finding(
            "markup-trained-scan-solved",
            "With both aids, a tiny model trained from nothing solves SCAN's length split.",
            "exact match on the long commands, in per cent",
            None,
            Reaches(99, margin=0),
            partial(_score, "scan"),
            whose="ours",
            command=study.command("scan"),
        ),
        Finding(
            "markup-trained-100-digits",
            "With both aids, a tiny model trained on short sums adds two numbers of 100 digits.",
            "exact match in per cent",
            None,
            Reaches(95, margin=0),
            partial(_score, "addition", 100),
            whose="ours",
            command=study.command("adder"),
        ),
    ]
    return [judge(finding, RATIONALES) for finding in findings]


def _long(runs: list[Record], digits: int = 14) -> pd.DataFrame:
    table = figures.outcomes(*runs)
    scan = runs[0].settings["task"] == "scan"
    return table[table["length"] > LONGEST_TRAINING_ANSWER if scan else table["length"] == digits]


def _both(runs: list[Record], digits: int = 14) -> pd.DataFrame:
    return _long(runs, digits).query("variant == 'both'") if runs else pd.DataFrame()


def _setting(runs: list[Record]) -> str:
    return f"{runs[0].facts['parameters']:,} parameters; every variant read as many tokens"


def _score(task: str, digits: int = 0) -> Evidence | None:
    runs = figures.compared(task) if task == "scan" else figures.adders()
    runs = [run for run in runs if len(_both([run], digits))]
    if (rows := _both(runs, digits)).empty:
        return None
    others = figures.compared(task)
    bare = _long(others).query("variant == 'rationale_only'") if others else pd.DataFrame()
    control = "" if bare.empty else f"rationale only: {figures.accuracy(bare)} on {_TESTS[task][1]}"
    return Evidence(
        figures.accuracy(rows),
        runs,
        f"{runs[0].facts['parameters']:,} parameters, trained on lengths of at most "
        f"{figures.longest_trained(runs[0])}",
        control,
        note=f"The seeds score {figures.each_seed(rows)}.",
        seeds=rows["seed"].nunique(),
    )


def _augmentation(task: str) -> Evidence | None:
    runs = [figures.compared(task, lettering) for lettering in ("jumps", "fixed")]
    shifted, fixed = map(_both, runs)
    if shifted.empty or fixed.empty:
        return None
    return Evidence(
        unpaired(figures.accuracy(shifted), figures.accuracy(fixed)),
        [*runs[0], *runs[1]],
        _setting(runs[0]),
        f"{' from '.join(_TAGS[task])}: {figures.accuracy(fixed)}",
        seeds=min(shifted["seed"].nunique(), fixed["seed"].nunique()),
    )


def _lead(task: str, rivals: tuple[Variant, ...]) -> Evidence | None:
    """A rival that never learnt the training lengths has had no fair chance on the long ones."""
    if not (runs := figures.compared(task)):
        return None
    table, long = figures.outcomes(*runs), _long(runs)
    if not {Variant.BOTH, *rivals} <= set(long["variant"]):
        return None
    scores, short = (
        {v: figures.accuracy(rows[rows["variant"] == v]) for v in (Variant.BOTH, *rivals)}
        for rows in (long, table[table["length"] == figures.longest_trained(runs[0])])
    )
    unlearnt = " and ".join(v.label for v in rivals if short[v].value < MASTERED)
    return Evidence(
        unpaired(scores[Variant.BOTH], max(map(scores.__getitem__, rivals), key=lambda e: e.value)),
        runs,
        _setting(runs),
        "; ".join(f"{variant.label}: {score}" for variant, score in scores.items()),
        seeds=int(long.groupby("variant")["seed"].nunique()[list(scores)].min()),
        obstacle=unlearnt and f"With {unlearnt}, the model never mastered the training lengths",
    )
