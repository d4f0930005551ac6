"""The ledger's row on where chains of thought fail on balanced proofs."""

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.experiments.calcutec.estimates import accuracy, difference
from pelican_lib.experiments.calcutec_hints.settings import Settings
from pelican_lib.reporting.findings import Evidence, Finding, judge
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
    return [judge(finding, PELICAN_SOUP, member_records.commands(Settings))]


def _evidence() -> Evidence | None:
    if not (records := member_records.runs(Settings.EXPERIMENT)):
        return None
    rows = member_records.outcomes(records)
    given, unaided = (rows[rows["given"] == count] for count in (2, 0))
    control = f"given both: {accuracy(given)}; unaided: {accuracy(unaided)}"
    return member_records.evidence(difference(given, unaided), records, control)
