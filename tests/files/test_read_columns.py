import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pelican_lib.errors import PelicanError
from pelican_lib.files import formats, grid
from pelican_lib.files.columns import read_columns

NAMES = {"text": ("text", "sentence"), "label": ("label", "gold label")}
HEADER = ["text", "label"]
ROWS = [
    ['He said "no", twice; then left', "bad"],
    ["Café – 100% {fine}", "007"],
    ["two\n\nlines", "NA"],
    ["a\tb|c", "1"],
]


def delimited(rows, delimiter=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", ending)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def parquet(rows):
    content = io.BytesIO()
    table = pyarrow.Table.from_pylist([dict(zip(HEADER, row, strict=True)) for row in rows])
    pyarrow.parquet.write_table(table, content)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_columns(path, options.pop("names", NAMES), **options)

    return read


TABLE = [HEADER, *ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FORMS = {
    "plain": delimited(TABLE),
    "bom": delimited(TABLE).encode("utf-8-sig"),
    "windows-1252": delimited(TABLE, ";", "\r\n").encode("cp1252"),
    "utf-16": delimited(TABLE, "\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + delimited(TABLE)).encode("utf-16-be"),
    "old mac": delimited(TABLE, ending="\r"),
    "bars": delimited(TABLE, "|"),
    "blank rows": delimited([[], HEADER, ["", ""], *ROWS, [" ", ""], []], ";"),
    "title": "Reviews, by text, 2024\nsep=;\n\n" + delimited(TABLE, ";"),
    "headers": delimited([[" SENTENCE ", "Gold_Label"], *ROWS]),
    "more columns": delimited([[row[1], "x", row[0], ""] for row in TABLE]),
    "joined files": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "json lines": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode("utf-8-sig"),
    "json list": json.dumps(OBJECTS, indent=2),
    "json keys": "\n".join(
        json.dumps({"Text " if i % 2 else "text": text, "LABEL": label})
        for i, (text, label) in enumerate(ROWS)
    ),
    "parquet": parquet(ROWS),
    "excel": workbook(notes=[["Read me"]], data=[["Reviews"], [], *TABLE[:-1], ["a\tb|c", 1.0]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(read, form):
    assert read(FORMS[form]).to_numpy().tolist() == ROWS


@settings(max_examples=60)
@given(
    rows=st.lists(
        st.tuples(*[st.text('ab",;\t|\n é', max_size=8).map("x{}".format)] * 2), min_size=1
    ),
    delimiter=st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_comes_back(tmp_path_factory, rows, delimiter):
    # Such a cell can look just like two rows with stray quotation marks.
    assume(not any(delimiter in cell and "\n" in cell for row in rows for cell in row))
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(delimited([HEADER, *rows], delimiter).encode())
    assert list(read_columns(path, NAMES).itertuples(index=False, name=None)) == rows


def test_the_index_is_the_line_in_the_file(read):
    assert read(FORMS["title"]).index.tolist() == [5, 6, 7, 10]
    assert read(FORMS["json lines"]).index.tolist() == [1, 3, 5, 7]
    assert read(FORMS["excel"]).index.tolist() == [4, 5, 6, 7]


def test_quotes_in_an_unquoted_tsv_are_text(read):
    table = read('text\tlabel\n"Heat" is great\t1\n"unclosed\t0\n')
    assert table["text"].tolist() == ['"Heat" is great', '"unclosed']


def test_a_quoted_cell_that_could_be_two_rows_is_never_split_silently(read):
    (note,) = read('text\tlabel\n"a\t0\nb"\t1\n').attrs["notes"]
    assert "read as text, since a quotation mark on line 2" in note and note.endswith("rows.")


def test_a_file_without_a_header_gives_its_first_columns_only_if_asked(read):
    content = delimited([[*row, "more"] for row in ROWS], "\t")
    assert read(content, headerless=True).to_numpy().tolist() == ROWS
    with pytest.raises(PelicanError, match="no text column"):
        read(content)
    with pytest.raises(PelicanError, match="no label column"):
        read("text,score\na,1\n", headerless=True)


def test_a_list_of_one_is_its_value_and_a_longer_one_is_refused(read):
    assert read('{"text": [["a"]], "label": [1], "more": [1, 2]}\n' * 2).iloc[0].tolist() == [
        "a",
        "1",
    ]
    for content in (parquet([["a", [1]], ["b", [0, 1]]]), '\n{"text": "b", "label": {"id": 1}}'):
        with pytest.raises(
            PelicanError, match=r"Line 2 .* a list, an object or bytes as its label"
        ):
            read(content)


def test_parquet_keeps_long_numbers_whole_beside_a_gap(read):
    assert read(parquet([["a", 2**60 + 1], ["b", None]]))["label"].tolist() == [str(2**60 + 1), ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (workbook(sheet=[]), "is empty"),
        pytest.param("\n" * 2_000_001 + "a", "limit of 2,000,000 lines", id="blank lines"),
        ("text,label\n", "a header and no rows"),
        ("Reviews\ntext;stars\na;1\n", "no label column.*Its columns are 'text', 'stars'"),
        ("text,Sentence,label\na,b,1\n", "more than one column.*'text', 'Sentence'"),
        ("text,label\nfine,1\nwell, no,0\n", "Line 3 .* has 3 cells"),
        ('text,label\nfine,1\n"open,0\nnext,1\n', "line 3 has a stray or unclosed"),
        ('{"text": "a", "label": 1}\n{"text": ', "Line 2 .* not valid JSON"),
        ('{"text": "a", "label": 1}\n3', "Line 2 .* not a JSON object"),
        (workbook(train=TABLE, test=TABLE), "several sheets: 'train', 'test'"),
        (FORMS["excel"][:500], "not a readable Excel workbook"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or protected Excel"),
        (FORMS["parquet"][:100], "not a readable Parquet file"),
        (gzip.compress(b"text,label", mtime=0), "gzip. Unpack it"),
        (b"ARROW1\0\0", "an Arrow file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(read, content, message):
    with pytest.raises(PelicanError, match=message):
        read(content)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(PelicanError, match=f"Can't read .*{path.name}"):
            read_columns(path, NAMES)


@pytest.mark.parametrize("form", ["plain", "json lines", "excel", "parquet"])
def test_too_many_rows_are_refused_and_never_cut(read, monkeypatch, form):
    for module in (formats, grid):
        monkeypatch.setattr(module, "MAX_ROWS", len(ROWS) - 1)
    with pytest.raises(PelicanError, match="limit of 3 rows"):
        read(FORMS[form])


def test_too_many_bytes_are_refused_even_when_packed(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 1000)
    with pytest.raises(PelicanError, match="over the limit"):
        read("text,label\n" + "a,1\n" * 300)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 5000)
    with pytest.raises(PelicanError, match="unpacks to over"):
        read(packed.getvalue())
