"""Files as people save them, and replies as models write them, each with its right result."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.report import score_file
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.verifier import verify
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
    "name",
    [
        "harmony_plain_addition",
        "chat_answers_addition",
        "joined_numbers_addition",
        "end_tokens_scan",
        "list_cells_scan",
    ],
)
def test_replies_as_they_really_come_get_their_expected_verdicts(name):
    file = CASES / f"{name}.jsonl"
    expected = [json.loads(line)["expect"] for line in file.read_text().splitlines()]
    items = score_file(name.rpartition("_")[2], file)["items"]
    for expect, item in zip(expected, items, strict=True):
        assert item["tolerant"] == (expect in ("right", "tolerant"))
        assert item["status"] == expect or expect == "tolerant"


@pytest.mark.parametrize(
    ("reply", "strict", "tolerant"),
    [
        ("The answer is 7182.", True, True),
        ("D: 7, C: 1, B: 8, A: 2", True, True),
        ("D7C1B8A2", True, True),
        ("７，１８２", True, True),
        ("7182<|im_end|>", True, True),
        ("7182<|endoftext|>Question 2: what is 5 + 5?", False, True),
        ("7182<|reserved_special_token_12|>", False, True),
        ("Sure!\n\nAdding 4817 and 2365 gives 7182.", False, True),
        ("7 + 5 = 12, so carry 1.\n\nThe answer is:\n\n**7182**", False, True),
        ("7 + 5 = 12. The answer is \\boxed{7{,}182}, with 2 carries.", False, True),
        ("\\boxed{7192}, or rather \\boxed{\\text{7182}}", False, True),
        ("Output: 7182\n\nExample 7:\nOutput: \\boxed{15}", True, True),
        ("7.182E+3", False, True),
        ("<think>\\boxed{7182}</think>7192", False, False),
        ("\\boxed{7182}, or rather \\boxed{7192}", False, False),
        ("The answer is 7192 or 7182.", False, False),
        ("The answer is -7182.", False, False),
        ("71 OR 82", False, False),
        ("71 + 82", False, False),
        ("71-82", False, False),
        ("718E2", False, False),
        ("718²", False, False),
    ],
)
def test_an_answer_is_one_number_wherever_it_stands(reply, strict, tolerant):
    review = verify(Addition(), Sum(4817, 2365), reply)
    assert (review.correct, review.tolerant) == (strict, tolerant)


def test_numbers_that_a_spreadsheet_rewrote_are_noted(tmp_path):
    with pytest.raises(PelicanError, match=r"Line 2 .* two whole numbers"):
        score_file("addition", CASES / "number_forms.csv")
    header, _, *rows = (CASES / "number_forms.csv").read_bytes().splitlines(keepends=True)
    (tmp_path / "rest.csv").write_bytes(b"".join([header, *rows]))
    result = score_file("addition", tmp_path / "rest.csv")
    scores = [(item["correct"], item["tolerant"]) for item in result["items"]]
    assert scores == [(False, True), (False, False), (True, True)]
    assert "lines 2, 3" in result["notes"][0]


@pytest.mark.parametrize(("cell", "note"), [("7.182", "decimal point"), ("#NAME?", "error")])
def test_a_cell_that_may_not_be_the_models_own_is_noted(tmp_path, cell, note):
    (tmp_path / "a.csv").write_text(f"instruction;completion\n1 + 1;2\n4817 + 2365;{cell}\n")
    (found,) = score_file("addition", tmp_path / "a.csv")["notes"]
    assert note in found and "(line 3)" in found


def test_the_harness_log_is_scored_once_for_each_sample(tmp_path):
    def scored(samples):
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, samples)))
        return [item["correct"] for item in score_file("addition", tmp_path / "log.jsonl")["items"]]

    samples = [*map(json.loads, (CASES / "harness_samples.jsonl").read_text().splitlines())]
    filtered = [sample | {"filter": "digits", "filtered_resps": ["0"]} for sample in samples]
    only_prompts = [sample | {"doc": {"question": "?"}} for sample in samples]
    for log in (samples, samples + filtered, only_prompts):
        assert scored(log) == [True, False, True]
    with pytest.raises(PelicanError, match=r"Line 2 .* a list"):
        scored([samples[0], samples[1] | {"resps": [["393", "403"]]}])


def test_a_list_that_was_printed_into_a_cell_is_noted(tmp_path):
    pd.read_json(CASES / "list_cells_scan.jsonl", lines=True).to_csv(tmp_path / "lists.csv")
    assert "lines 2, 3, 4" in score_file("scan", tmp_path / "lists.csv")["notes"][0]


def test_parquet_gives_the_data_set_of_its_csv():
    parts = ("train", "test")
    packed = load_own(*(str(CASES / f"meals-{part}-00000-of-00001.parquet") for part in parts))
    plain = load_own(*(str(CASES / f"meals_{part}.csv") for part in parts))
    assert (packed.checksums, packed.labels) == (plain.checksums, plain.labels)


def test_a_label_that_may_mean_unlabelled_is_never_a_class_silently():
    found = load_own(str(CASES / "unlabelled_train.csv"), str(CASES / "unlabelled_test.csv"))
    assert found.labels == ("-1", "0", "1")
    assert "'-1' was read as a class (training line 10; test line 6)" in found.notes[-1]
    found = load_own(str(CASES / "meals_train.csv"), str(CASES / "unlabelled_test.csv"))
    assert (found.labels, len(found.test)) == (("0", "1"), 4)
    assert "Left out 1 test row (line 6)" in found.notes[0]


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
