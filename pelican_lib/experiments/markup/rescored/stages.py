"""Download the authors' files, review every row, and record the outcomes without their text."""

import time
from pathlib import Path

import pandas as pd

from pelican_lib.experiments.markup.rescored.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.markup import authors, report
from pelican_lib.markup.measures import measure
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record


def rescore(log: authors.Log) -> pd.DataFrame:
    """The outcomes of one file. ``problem`` is a hash, which pairs the rows of two files."""
    task = report.task_named(log.task)
    return pd.DataFrame(
        {"method": log.method, "row": number, "problem": digest(str(row.problem))[:10]}
        | measure(task, row.problem, log.variant, row.review)
        for number, row in enumerate(report.review_file(task, log.file.fetch()), 1)
    )


def run(settings: Settings, out: Path | None = None) -> Record:
    """Rescore all the files."""
    started = time.process_time()
    outcomes = pd.concat(map(rescore, authors.logs())).round(4)
    checksums = {log.file.name: log.file.sha256 for log in authors.logs()}
    facts = {"checksums": checksums, "cpu_seconds": time.process_time() - started}
    return save_record(
        settings, {"outcomes": outcomes}, fingerprint=digest(checksums), facts=facts, out=out
    )
