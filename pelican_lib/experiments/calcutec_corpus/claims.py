"""The ledger's rows for the paper's Figures 1, 3 and 4, which describe the corpus."""

from collections.abc import Callable
from functools import partial

from pelican_lib.experiments.calcutec_corpus.figures import mean_lengths
from pelican_lib.experiments.calcutec_corpus.settings import Settings
from pelican_lib.records import Record, find_record
from pelican_lib.reporting.findings import Evidence, Finding, exactly, judge
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim

RECORD = "calcutec-corpus"


def claims() -> list[Claim]:
    """Figure 3 is a finding. The other two are illustrations, which we check our generator by."""
    record = find_record(RECORD)

    def on_record(find: Callable[[Record], Evidence]) -> Callable[[], Evidence | None]:
        return lambda: find(record) if record else None

    findings = [
        Finding(
            "calcutec-figure-3",
            "Figure 3: skipping shortens documents, and brings the topic forward.",
            "mean tokens in a document, after skipping",
            "histograms",
            "The mean of each of the figure's four measures falls.",
            on_record(_lengths),
        ),
        Finding(
            "calcutec-figure-1",
            "Our documents have the form of Figure 1: paragraphs of steps.",
            "percentage of documents",
            None,
            "Every document matches the grammar.",
            on_record(partial(_all, "well_formed_share")),
            whose="ours",
        ),
        Finding(
            "calcutec-figure-4",
            "Our topics are derived as in Figure 4: by left-branching proofs of depth 2.",
            "percentage of derivations",
            None,
            "Every derivation of a document's topics has that shape.",
            on_record(partial(_all, "left_branching_share")),
            whose="ours",
        ),
    ]
    command = f"{Settings(profile='full').command()} --out pelican_lib/recorded/{RECORD}"
    return [judge(finding, PELICAN_SOUP, command) for finding in findings]


def _lengths(record: Record) -> Evidence:
    means = mean_lengths(record["lengths"])
    before, after = means.iloc[0][["before", "after"]]
    falls, control = (means["after"] < means["before"]).all(), f"before skipping: {before:.1f}"
    return exactly(falls, "All four means fall", float(after), [record], _setting(record), control)


def _all(fact: str, record: Record) -> Evidence:
    share = record.facts[fact]
    return exactly(share == 1, "There is no exception", 100.0 * share, [record], _setting(record))


def _setting(record: Record) -> str:
    return f"{record.settings['atoms']} atoms, {record.settings['documents']:,} documents"
