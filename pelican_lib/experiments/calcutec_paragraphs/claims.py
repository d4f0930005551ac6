"""The ledger's row on why long plain prompts fail."""

from pelican_lib.experiments.calcutec import member_records
from pelican_lib.experiments.calcutec.estimates import accuracy, difference, select
from pelican_lib.experiments.calcutec_paragraphs.settings import Settings
from pelican_lib.reporting.findings import Evidence, Finding, judge
from pelican_lib.reporting.rules import Beats
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim


def claims() -> list[Claim]:
    """The control is a prompt so short that it has no need of joining."""
    finding = Finding(
        "calcutec-joined-paragraphs",
        "A prompt of more paragraphs than a document has gains if they are joined in pairs.",
        "lead in points, with 24 plain shots",
        None,
        Beats(),
        _evidence,
        "ours",
        note="The idea and the count of shots came from validation tasks, with seeds 0 to 2.",
    )
    return [judge(finding, PELICAN_SOUP, member_records.commands(Settings))]


def _evidence() -> Evidence | None:
    if not (records := member_records.runs(Settings.EXPERIMENT)):
        return None
    rows = member_records.outcomes(records)
    long, short = ([select(rows, "plain", n, joined=j) for j in (True, False)] for n in (24, 8))
    control = (
        f"joined: {accuracy(long[0])}; apart: {accuracy(long[1])}; "
        f"the lead with 8 shots: {difference(short[0], short[1])}"
    )
    return member_records.evidence(difference(long[0], long[1]), records, control)
