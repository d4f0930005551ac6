"""Files as people save them, and replies as models write them, each with its right result."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.report import score_file
from pelican_lib.verbalizers.own_data import load_own

CASES = Path(__file__).parent / "cases"


def own(file, **options):
    return load_own(str(CASES / file), str(CASES / file), **options)


def written(tmp_path, text, **options):
    (tmp_path / "file").write_text(text)
    return own(tmp_path / "file", **options)


@pytest.mark.parametrize(
    ("task", "file", "statuses", "tolerant"),
    [
        ("addition", "think_addition.jsonl", "right right wrong truncated", [1, 1, 0, 0]),
        ("addition", "number_forms.jsonl", "wrong right wrong wrong", [1, 1, 0, 0]),
        ("addition", "pandas-float-answers.csv", "right right right empty", [1, 1, 1, 0]),
        ("scan", "scan_published_tokens.jsonl", "wrong", [1]),
    ],
)
def test_completions_are_scored_rightly(task, file, statuses, tolerant):
    result = score_file(task, CASES / file)
    assert [item["status"] for item in result["items"]] == statuses.split()
    assert [item["tolerant"] for item in result["items"]] == tolerant
    assert bool(result["notes"]) == file.startswith("think")


@pytest.mark.parametrize(
    ("output", "read"),
    [
        (" D 9 C 5 B 0 A 0.", "9500"),
        ("9,500", "9500"),
        ("9,5,0,0", "9500"),
        ("9500.0", "9500"),
        ("-> 9500", "9500"),
        ("\n- 9500", "9500"),
        ("so...9500", "9500"),
        (" −9 5 0 0", "-9500"),
        (" - D 9 C 5 B 0 A 0", "-9500"),
        ("9.500", "9.500"),
        (" .9500", ".9500"),
        ("9 5 . 0 1", "95.01"),
        ("95,00", "95"),
        ("95/00", "95.00"),
    ],
)
def test_a_sign_or_a_fraction_makes_another_number(output, read):
    assert "".join(Addition().strip(output)) == read


def test_a_text_that_spills_is_whole_and_noted(tmp_path):
    found = own("sms_spill.csv", text_column="v2", label_column="v1")
    assert found.train["text"][4] == "one thing, then the rest of the message, and more"
    assert any("line 4" in note for note in found.notes)
    with pytest.raises(PelicanError, match=r"Line 3 .* beyond the last column"):
        written(tmp_path, "text,label,Unnamed: 2\nfine and good,1,\nwell then, no,0\n")


def test_stray_quotation_marks_swallow_no_rows(tmp_path):
    assert len(own("quote_span.tsv").train) == 8
    with pytest.raises(PelicanError, match="line 3 takes in"):
        written(tmp_path, (CASES / "quote_span.tsv").read_text().replace("\t", ","))


def test_an_assumed_encoding_is_named_and_another_can_be_given(tmp_path):
    note = own("ru_cp1251.csv").notes[0]
    assert "windows-1252" in note and "--encoding" in note
    clean = written(tmp_path, (CASES / "ru_cp1251.csv").read_text("cp1251"), encoding="cp1251")
    given = own("ru_cp1251.csv", encoding="cp1251")
    assert (given.checksums, given.notes) == (clean.checksums, clean.notes)
    assert not given.train["text"].iloc[0].isascii() and "Ð" not in "".join(given.train["text"])
    for encoding, message in {"klingon": "no encoding", "ascii": "neither Unicode nor"}.items():
        with pytest.raises(PelicanError, match=message):
            own("ru_cp1251.csv", encoding=encoding)


def test_files_without_a_header_are_read(tmp_path):
    found = own("trec_like.txt")
    assert (len(found.train), found.labels) == (6, ("0", "1"))
    rows = [line.split(" ", 1) for line in (CASES / "trec_like.txt").read_text().splitlines()]
    turned = "".join(f"{text}\t{label}\n" for label, text in rows)
    assert written(tmp_path, turned).checksums == found.checksums
    wide = "".join(f"{n},{label},{text}\n" for n, (label, text) in enumerate(rows))
    for header in ("", "id,v1,v2\n"):
        numbered = written(tmp_path, header + wide, text_column="3", label_column="2")
        assert numbered.checksums == found.checksums
    with pytest.raises(PelicanError, match="no column 9"):
        written(tmp_path, wide, text_column="9", label_column="2")
    with pytest.raises(PelicanError, match="no text column"):
        written(tmp_path, "v1,v2\n" + "".join(f"{label},{text}\n" for label, text in rows))


def test_labels_that_differ_after_the_point_stay_apart():
    assert set(own("labels-1.1-1.10.csv").labels) == {"1.1", "1.10", "1.2"}


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_every_table_that_pandas_writes_as_json_is_read(tmp_path, orient):
    table = pd.DataFrame(json.loads((CASES / "cols.json").read_text())).reset_index(drop=True)
    found = written(tmp_path, table.to_json(orient=orient))
    assert found.train["text"].tolist() == ["Good", "Bad"]
    assert found.checksums == own("cols.json").checksums
