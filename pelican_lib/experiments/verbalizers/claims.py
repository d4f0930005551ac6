"""The ledger's rows for section 8 of the Pelican Soup paper."""

from collections.abc import Iterator
from dataclasses import replace

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.experiments.verbalizers.settings import PAPER_MODEL
from pelican_lib.records import commands
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, holds
from pelican_lib.verbalizers.datasets import TITLES
from pelican_lib.verbalizers.schemes import CROSSED

MARGIN = 2.5  # the most that pronouns trail the direct scheme by in the paper's table
TOLERANCE = 5.0

_RUN = "pelican run verbalizers --profile"
_OUT = "--out pelican_lib/recorded/verbalizers"
_NOT_RECORDED = "This run has not been recorded. It takes about a core-hour."


def claims() -> list[Claim]:
    """The rows, from the paper's own model where it has been recorded, and else from GPT-2."""
    large, small = Results.find("paper"), Results.find("table")
    rows: list[Claim] = []
    for dataset in TITLES:
        results = next((r for r in (large, small) if r and dataset in r.datasets), None)
        rows += _column(dataset, results)
    return [*rows, _pronouns_themselves(Results.find("crossed")), _table(large)]


def _column(dataset: str, results: Results | None) -> Iterator[Claim]:
    """The three things that the paper reads from a column of its table."""
    theirs = TABLE_4[dataset]
    findings = {  # what the pronoun scheme is set against, and the floor of its lead
        "learns": ("a small model learns in context with pronouns as verbalizers", None, 50.0),
        "over-foo-bar": ("pronouns are better verbalizers than foo and bar", "foo/bar", 0.0),
        "competitive": ("pronouns are competitive with task-specific prompts", "direct", -MARGIN),
    }
    for name, (wording, rival, floor) in findings.items():
        measure = f"pronoun minus {rival}" if rival else "the pronoun scheme's accuracy"
        claim = Claim(
            f"verbalizers-{dataset}-{name}",
            PELICAN_SOUP,
            f"Table 4, {TITLES[dataset]}: {wording}.",
            round(float(theirs["pronoun"] - (theirs[rival] if rival else 0)), 1),
            f"The interval of {measure} lies wholly above {floor:g}.",
            f"{_RUN} full --set datasets={dataset} {_OUT}-table-{dataset}",
            note=_NOT_RECORDED,
        )
        yield _judge(claim, results, dataset, rival, floor) if results else claim


def _pronouns_themselves(results: Results | None) -> Claim:
    claim = Claim(
        "verbalizers-pronouns-themselves",
        PELICAN_SOUP,
        "The pronouns, not their template, give the lead. The paper suggests this without a test.",
        None,
        "In the pronoun template, over the data sets recorded, the interval of he/she minus "
        "foo/bar lies wholly above 0.",
        f"{_RUN} full --set model=HuggingFaceTB/SmolLM2-360M --set datasets=sst2 "
        f"--set controls=crossed {_OUT}-crossed-sst2",
        note=_NOT_RECORDED,
    )
    return _judge(claim, results, None, CROSSED[0].name, 0.0) if results else claim


def _judge(
    claim: Claim, results: Results, dataset: str | None, rival: str | None, floor: float
) -> Claim:
    if rival:
        value = results.difference("pronoun", rival, dataset).percent()
        control = f"{rival}: {results.accuracy(rival, dataset).percent()}"
    else:
        value = results.accuracy("pronoun", dataset).percent()
        control = "ignoring the demonstrations: exactly 50 over both assignments"
    names = [dataset] if dataset else results.datasets
    undecided = value.low <= floor < value.high
    return replace(
        claim,
        value=value,
        control=control,
        command=commands(results.records[name] for name in names),
        setting="; ".join(map(results.setting, names)),
        verdict=holds(value.low > floor, paper_scale=results.record.facts["model"] == PAPER_MODEL),
        note=f"The interval spans {floor:g}, so the claim is not ruled out." if undecided else "",
    )


def _table(results: Results | None) -> Claim:
    claim = Claim(
        "verbalizers-table-4",
        PELICAN_SOUP,
        "Table 4: the twelve accuracies of GPT-2 Large.",
        f"{TABLE_4.to_numpy().min()} to {TABLE_4.to_numpy().max()}",
        f"Each of the paper's values is inside our interval or within {TOLERANCE:g} points of our "
        "mean. Our value is the count of those that are.",
        f"{_RUN} paper {_OUT}-paper",
        note="GPT-2 Large has not been run, and a smaller model can't stand in for its numbers.",
    )
    if not results or results.record.facts["model"] != PAPER_MODEL or len(results.datasets) < 4:
        return claim
    close = 0
    for scheme, row in TABLE_4.iterrows():
        for dataset, theirs in row.items():
            ours = results.accuracy(str(scheme), str(dataset)).percent()
            close += bool(ours.low <= theirs <= ours.high or abs(ours.value - theirs) <= TOLERANCE)
    return replace(
        claim,
        value=close,
        command=commands(results.records.values()),
        setting="; ".join(map(results.setting, results.datasets)),
        verdict=holds(close == TABLE_4.size, paper_scale=True),
        note="",
    )
