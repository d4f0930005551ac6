"""The ledger's rows for the paper's Figures 1, 3 and 4, which describe the corpus."""

from dataclasses import replace

from pelican_lib.experiments.calcutec_corpus.figures import mean_lengths
from pelican_lib.experiments.calcutec_corpus.settings import Settings
from pelican_lib.records import find_record
from pelican_lib.reporting.verdicts import PELICAN_SOUP, Claim, holds

RECORD = "calcutec-corpus"


def claims() -> list[Claim]:
    """The three rows, judged on the survey of the paper's corpus."""
    command = f"{Settings(profile='full').command()} --out pelican_lib/recorded/{RECORD}"
    rows = [
        Claim(f"calcutec-figure-{number}", PELICAN_SOUP, claim, paper_value, rule, command)
        for number, claim, paper_value, rule in [
            (
                1,
                "A document is paragraphs of steps (percentage of documents).",
                "an illustration",
                "Every document matches the grammar.",
            ),
            (
                3,
                "Skipping shortens documents, and brings the topic forward (mean tokens after it).",
                "histograms",
                "The mean of each of the figure's four measures falls.",
            ),
            (
                4,
                "A topic is derived by a left-branching proof of depth 2 (percentage).",
                "an illustration",
                "Every derivation of a document's topics has that shape.",
            ),
        ]
    ]
    if (record := find_record(RECORD)) is None:
        return [replace(row, note="The paper's corpus has not been surveyed.") for row in rows]

    means, facts = mean_lengths(record["lengths"]), record.facts
    before, after = means.iloc[0][["before", "after"]]
    results = [
        (100 * facts["well_formed_share"], facts["well_formed_share"] == 1, ""),
        (after, (means["after"] < means["before"]).all(), f"{before:.1f} before skipping"),
        (100 * facts["left_branching_share"], facts["left_branching_share"] == 1, ""),
    ]
    setting = f"{record.settings['atoms']} atoms, {record.settings['documents']:,} documents"
    return [
        replace(
            row,
            value=float(value),
            control=control,
            setting=setting,
            verdict=holds(bool(passed), paper_scale=True),
        )
        for row, (value, passed, control) in zip(rows, results, strict=True)
    ]
