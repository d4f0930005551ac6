import pandas as pd
import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.verbalizers.own_data import load_own

GOOD = "text,label\nfine,pos\ndull,neg\n"


@pytest.fixture
def load(tmp_path):
    def load(train, test=None, **options):
        (tmp_path / "train.csv").write_text(train, encoding="utf-8")
        (tmp_path / "test.csv").write_text(train if test is None else test, encoding="utf-8")
        return load_own(str(tmp_path / "train.csv"), str(tmp_path / "test.csv"), **options)

    return load


def test_labels_match_in_any_case_and_padding(load):
    data = load("Text;LABEL\n a  b ; Pos \nc;NEG\nd;pos.\ne;ｐｏｓ\n", "text,label\nx,POS\ny,neg\n")
    assert data.labels == data.words == ("neg", "pos")
    assert data.train.to_numpy().tolist() == [["a b", 1], ["c", 0], ["d", 1], ["e", 1]]
    assert data.test["label"].tolist() == [1, 0]
    assert data.notes == ()


def test_numbers_match_however_they_are_written_and_sort_as_numbers(load):
    data = load(
        "text;label\na;10\nb;2\nc;-1\nd;0\n", "text;label\ne;1.0E+01\nf;2,00\ng;−1\nh;-0.0\n"
    )
    assert data.labels == ("-1", "0", "2", "10")
    assert data.test["label"].tolist() == [3, 2, 0, 1]
    assert "labels are numbers" in data.notes[0]


def test_minus_one_against_one_is_a_plain_pair_of_classes(load):
    data = load("text,label\na,-1\nb,+1\n", "text,label\nc,-1\nd,1\n", verbalizers=["no", "yes"])
    assert (data.labels, data.notes) == (("-1", "1"), ())


def test_a_row_of_totals_is_no_class(load):
    data = load("text,label\na,0\nb,1\nc,1\nTotal,2\n")
    assert data.labels == ("0", "1") and "Left out 1 training row (line 5)" in data.notes[0]


def test_truth_values_match_between_excel_and_json(tmp_path):
    table = pd.DataFrame({"text": ["a", "b"], "label": [True, False]})
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_json(tmp_path / "b.jsonl", orient="records", lines=True)
    data = load_own(str(tmp_path / "a.xlsx"), str(tmp_path / "b.jsonl"))
    assert data.labels == ("false", "true")
    assert data.checksums["train"] == data.checksums["test"]


def test_named_columns_settle_an_ambiguity(load):
    content = "review,comment,Stars\na,b,1\nc,d,2\n"
    with pytest.raises(PelicanError, match=r"'review', 'comment'.*--text-column"):
        load(content, label_column="stars")
    data = load(content, text_column="Comment", label_column="stars")
    assert data.train["text"].tolist() == ["b", "d"]


def test_incomplete_rows_and_leaks_are_reported(load):
    data = load(GOOD + " ,pos\nunlabelled,\nx,NaN\ny,#DIV/0!\n", "text,label\nfine,pos\n")
    assert data.notes == (
        "Left out 4 training rows (lines 4, 5, 6, 7): no text or no label.",
        "The training file also has 1 of the test sentences.",
        "No test row has these training labels: 'neg'.",
    )


@pytest.mark.parametrize(
    "given", [("bad", "good"), ("POS=good", "neg = bad"), ("bad", "good", "x")]
)
def test_verbalizers_go_by_order_or_by_label(load, given):
    assert load(GOOD, verbalizers=given).words == ("bad", "good")


@pytest.mark.parametrize(
    ("train", "test", "options", "message"),
    [
        ("text,label\na,pos\nb,POS\n", None, {}, "a single class, 'pos'"),
        (GOOD, "text,label\na,pos\nb,meh\n", {}, "Line 3 .* 'meh', which .* lacks"),
        (GOOD, "text,label\na,-1\nb,-1\n", {}, "Every row .* unlabelled"),
        ("text,label\na,\n", None, {}, "no row with both"),
        ("text,label\n" + "".join(f"a,{i}\n" for i in range(21)), None, {}, "limit is 20"),
        (GOOD, None, {"label_column": "stars"}, "'stars'. Its columns are 'text', 'label'"),
        (GOOD, None, {"text_column": "label"}, "both the text and the label"),
        (GOOD, None, {"verbalizers": ["one"]}, "needs 2 words, not 1"),
        (GOOD, None, {"verbalizers": ["a", "a"]}, "a verbalizer of its own"),
        (GOOD, None, {"verbalizers": ["pos=a", "meh=b"]}, "for each of 'neg', 'pos'"),
        (GOOD, None, {"verbalizers": ["pos=a", "neg="]}, "1 to 60 characters"),
    ],
)
def test_files_that_make_no_task_get_a_message(load, train, test, options, message):
    with pytest.raises(PelicanError, match=message):
        load(train, test, **options)
