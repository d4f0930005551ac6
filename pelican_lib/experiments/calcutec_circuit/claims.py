"""The ledger's row on whether resolving a pronoun and reading a label are one mechanism."""

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.experiments.calcutec.ablations import ABLATIONS, MAIN
from pelican_lib.experiments.calcutec_circuit import results
from pelican_lib.reporting import intervals
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.rules import Reaches
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim


def claims() -> list[Claim]:
    """It is judged on the study's main model, in the paper's world."""
    finding = Finding(
        "calcutec-circuit",
        "The heads that carry a demonstration's label also carry a pronoun's meaning in documents.",
        "per cent of the effect of swapping a document's pronouns that passes through the quarter "
        "of the heads that carry most of a label",
        None,
        Reaches(80),
        _evidence,
        "ours",
    )
    command = " && ".join(results.command(MAIN, seed) for seed in range(ABLATIONS[MAIN].seeds))
    return [judge(finding, PELICAN_SOUP, command)]


def _evidence() -> Evidence | None:
    if not (records := results.runs(MAIN)):
        return None
    together = [results.shares(record)["chosen"] for record in records]
    labels, pronouns = (
        intervals.mean([each[kind] for each in together]) for kind in ("prompts", "documents")
    )
    control = f"the same heads' share of a label: {labels}"
    return member_records.evidence(pronouns, records, control)
