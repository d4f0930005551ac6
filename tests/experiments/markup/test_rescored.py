import pandas as pd
import pytest

from pelican_lib.experiments.markup.rescored import claims, figures, stages
from pelican_lib.files.storage import digest
from pelican_lib.markup import authors
from pelican_lib.records import open_record
from pelican_lib.studies.claims import RATIONALES, judge


@pytest.fixture(scope="module")
def record():
    return open_record("markup-rescored")


def test_the_record_is_of_the_pinned_files_and_holds_none_of_their_text(record):
    assert record.fingerprint == digest({log.file.name: log.file.sha256 for log in authors.logs()})
    text = record["outcomes"][record.tables["outcomes"]["text_columns"]]
    assert text.map(len).max(axis=None) <= len("rationale and markup")


def test_the_verifier_still_finds_what_the_record_says(record):
    for log in authors.logs()[:6]:
        shipped = figures.rows_of(record, log.task, log.method).reset_index(drop=True)
        pd.testing.assert_frame_equal(stages.rescore(log).round(4), shipped, check_dtype=False)


def test_the_logs_bear_the_paper_out_but_for_the_score_of_markup_alone(record):
    rows = {claim.id: judge(claim, RATIONALES) for claim in claims.CLAIMS}
    assert {row.verdict for row in rows.values()} == {"rescored"}
    row = rows["markup-scan-needs-both"]
    assert str(row.baselines["markup only"]) == "14.5 [11.4, 18.3]"
    assert row.paper_value == pytest.approx(95.2 - 22.5) and "scores less" in row.note
    assert figures.summary(record).loc[("scan", "inverted"), "rescored"] == "no log"
