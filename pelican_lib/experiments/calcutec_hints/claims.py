"""The ledger's row on where chains of thought fail on balanced proofs."""

from pelican_lib.experiments.calcutec.estimates import accuracy, difference
from pelican_lib.experiments.calcutec_hints import results
from pelican_lib.reporting.findings import FEWEST_SEEDS, Evidence, Finding, judge
from pelican_lib.reporting.rules import Beats
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim


def claims() -> list[Claim]:
    """It is judged on the mean of singles, doubles and triples, as Table 5 is."""
    finding = Finding(
        "calcutec-balanced-hints",
        "On balanced proofs, chains of thought gain if the two branches are derived for them.",
        "lead in points, with 4 shots",
        None,
        Beats(),
        _evidence,
        "ours",
    )
    return [judge(finding, PELICAN_SOUP, " && ".join(map(results.command, range(FEWEST_SEEDS))))]


def _evidence() -> Evidence | None:
    if not (records := results.runs()):
        return None
    rows, facts = results.outcomes(records), records[0].facts
    given, unaided = (rows[rows["given"] == count] for count in (2, 0))
    return Evidence(
        difference(given, unaided),
        records,
        f"{facts['atoms']} atoms, {facts['parameters'] / 1e6:.1f}M parameters and "
        f"{len(records)} seeds, each with its own knowledge base",
        f"given both: {accuracy(given)}; unaided: {accuracy(unaided)}",
        seeds=len(records),
    )
