"""The ledger's rows for section 8 of the Pelican Soup paper, each on the mean of four data sets."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.experiments.verbalizers.settings import PAPER_MODEL, Settings
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.intervals import Estimate
from pelican_lib.reporting.rules import Beats, Reaches, Rule
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim
from pelican_lib.verbalizers.datasets import TITLES
from pelican_lib.verbalizers.schemes import CROSSED

MARGIN = 5.0  # the most that a competitive scheme trails by
TOLERANCE = 5.0
COMMAND = "pelican run verbalizers --profile full --out pelican_lib/recorded/verbalizers-paper"

Measure = Callable[[Results, str | None], Estimate]


def claims() -> list[Claim]:
    """Only the paper's own model counts, on all of its data sets."""
    results = Results.find("paper")
    if results and (results.record.facts["model"] != PAPER_MODEL or len(results.datasets) < 4):
        results = None
    theirs = TABLE_4.mean(axis=1)

    def row(name: str, claim: str, *what: Any, crossed: bool = False, **more: Any) -> Claim:
        measure, paper_value, rule, find = what
        ran = results if results and (not crossed or CROSSED[0].name in results.schemes) else None
        evidence = partial(_evidence, ran, find)
        finding = Finding(
            f"verbalizers-{name}", claim, measure, paper_value, rule, evidence, **more
        )
        return judge(finding, PELICAN_SOUP, COMMAND)

    def printed(name: str, claim: str, measure: str, value: float, *rest: Any) -> Claim:
        formerly = tuple(f"verbalizers-{dataset}-{name}" for dataset in TITLES)
        return row(name, f"Table 4: {claim}.", measure, round(value, 1), *rest, formerly=formerly)

    def accuracy(scheme: str, name: str) -> Claim:
        value = round(float(theirs[scheme]), 1)
        rule: Rule = Reaches(value, TOLERANCE)
        claim = f"Table 4: GPT-2 Large reaches the paper's accuracy in the {scheme} scheme."
        find: Measure = lambda r, dataset: r.accuracy(scheme, dataset)  # noqa: E731
        return row(name, claim, "accuracy in per cent", value, rule, find)

    over_chance, over_foo = theirs["pronoun"] - 50, theirs["pronoun"] - theirs["foo/bar"]
    return [
        printed(
            "learns",
            "a small model learns in context with verbalizers that say nothing of the task",
            "lead of the pronoun scheme over chance, in points",
            over_chance,
            Beats(round(over_chance, 1)),
            _over_chance,
        ),
        printed(
            "over-foo-bar",
            "pronouns are better verbalizers than foo and bar",
            "lead of the pronoun scheme, in points",
            over_foo,
            Beats(round(over_foo, 1)),
            lambda r, dataset: r.difference("pronoun", "foo/bar", dataset),
        ),
        printed(
            "competitive",
            "pronouns are competitive with task-specific prompts",
            "lead of the pronoun scheme, in points",
            theirs["pronoun"] - theirs["direct"],
            Reaches(0, MARGIN),
            lambda r, dataset: r.difference("pronoun", "direct", dataset),
        ),
        accuracy("pronoun", "table-4"),
        accuracy("direct", "table-4-direct"),
        accuracy("foo/bar", "table-4-foo-bar"),
        row(
            "pronouns-themselves",
            "In the same template, he and she are better verbalizers than foo and bar.",
            "lead in points, averaged over both templates",
            None,
            Beats(),
            lambda r, dataset: r.effect("words", dataset=dataset),
            crossed=True,
            whose="ours",
        ),
        row(
            "template",
            "With the same words, the pronouns' template is better than the direct ones.",
            "lead in points, averaged over both pairs of words",
            None,
            Beats(),
            lambda r, dataset: r.effect("template", dataset=dataset),
            crossed=True,
            whose="ours",
        ),
    ]


def _over_chance(results: Results, dataset: str | None) -> Estimate:
    found = results.accuracy("pronoun", dataset)
    return Estimate(found.value - 0.5, found.low - 0.5, found.high - 0.5, found.n)


def _evidence(results: Results | None, find: Measure) -> Evidence | None:
    if results is None:
        return None
    draws = min(len(record.settings["draws"]) for record in results.records.values())
    planned = len(Settings.PROFILES["full"]["draws"])
    early = f" This is an early look, at {draws} of the {planned} draws." * (draws < planned)
    return Evidence(
        find(results, None).percent(),
        list(results.records.values()),
        "; ".join(map(results.setting, results.datasets)),
        "; ".join(f"{name}: {results.accuracy(name).percent()}" for name in TABLE_4.index),
        "; ".join(f"{TITLES[d]}: {find(results, d).percent()}" for d in results.datasets)
        + f".{early}",
        scale="paper",
    )
