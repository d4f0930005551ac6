"""A conclusion in the prose names its row of the ledger, and must agree with it.

The comment `<!-- ID: VERDICT; 12.3, 45 -->` ends a paragraph. It gives the verdict that the
paragraph relies on, and any of the row's figures that the paragraph quotes.
"""

import re
from pathlib import Path

import pytest

from pelican_lib.experiments import ledger
from pelican_lib.studies.evidence import number

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("book/*.md"), *ROOT.glob("notebooks/*.py")]
MARK = re.compile(r"<!-- ([\w-]+): ([a-z' ]+)(?:; ([\d., ]+))? -->")


@pytest.fixture(scope="module")
def rows():
    return {row.id: row for row in ledger.rows()}


def figures_of(row):
    values = [row.value, row.paper_value, *row.baselines.values()]
    values += [each.value for each in row.readings] + [each.ours for each in row.cells]
    return [abs(number(value)) for value in values if value is not None and type(value) is not str]


def disagreements(paragraph, rows):
    prose = MARK.sub("", paragraph)
    for name, verdict, quoted in MARK.findall(paragraph):
        if name not in rows:
            yield f"there is no row {name}"
            continue
        if verdict != rows[name].verdict_words:
            yield f"{name} is {rows[name].verdict_words}, not {verdict}"
        for figure in filter(None, quoted.split(", ")):
            digits = len(figure.partition(".")[2])
            if figure not in [f"{each:.{digits}f}" for each in figures_of(rows[name])]:
                yield f"{name} has no figure {figure}"
            if figure not in re.findall(r"\d+(?:\.\d+)?", prose):
                yield f"the paragraph about {name} doesn't quote {figure}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_conclusion_agrees_with_the_row_that_it_names(page, rows):
    lines = page.read_text(encoding="utf-8").splitlines()
    assert not [fault for line in lines for fault in disagreements(line, rows)]


def test_each_chapter_with_rows_names_one_in_its_answer(rows):
    for chapter in {row.chapter for row in rows.values()}:
        text = (ROOT / "notebooks" / f"{chapter}.py").read_text(encoding="utf-8")
        (answer,) = [line for line in text.splitlines() if line.startswith("# **The answer.**")]
        assert MARK.search(answer), chapter


@pytest.mark.parametrize(
    ("paragraph", "fault"),
    [
        ("It gets 95%. <!-- markup-scan-rationale-and-markup: rescored; 95 -->", None),
        ("It fails. <!-- markup-scan-rationale-and-markup: not reproduced -->", "is rescored"),
        ("It gets 97%. <!-- markup-scan-rationale-and-markup: rescored; 97 -->", "no figure 97"),
        ("It gets 97%. <!-- markup-scan-rationale-and-markup: rescored; 95 -->", "quote 95"),
        ("It holds. <!-- markup-scan-nothing: holds -->", "no row"),
    ],
)
def test_a_false_conclusion_is_caught(paragraph, fault, rows):
    found = list(disagreements(paragraph, rows))
    assert len(found) == (fault is not None) and all(fault in each for each in found)
