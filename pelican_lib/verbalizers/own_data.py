"""A reader's own labelled files as a data set."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.columns import NoColumnError, read_columns, some_lines
from pelican_lib.files.headerless import read_labelled, read_numbered
from pelican_lib.files.storage import digest
from pelican_lib.verbalizers.datasets import Dataset
from pelican_lib.verbalizers.prompts import examples, left_out

NAME = "own"
MAX_CLASSES = 20
MAX_VERBALIZER = 60  # characters
TEXT_NAMES: tuple[str, ...] = (
    "text",
    "texts",
    "sentence",
    "sentences",
    "review",
    "review text",
    "input",
)
TEXT_NAMES += ("content", "comment", "tweet", "message", "document")
LABEL_NAMES = ("label", "labels", "class", "category", "sentiment", "target", "polarity", "topic")

_ADVICE = (
    "Name the columns with --text-column and --label-column (text_column, label_column), or give "
    "their numbers, from 1."
)
_PLACE = re.compile(r"[0-9]{1,3}")
_INVISIBLE = re.compile(r"[\x00\u200b\ufeff]")
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]{1,20})?(e[+-]?0?[0-9])?")
_NO_LABEL = re.compile(r"#?n/a|nan|null|#[a-z0/]+[!?]")  # what programs write for a gap or an error
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
# What data sets write for a row that has no label, or whose label is kept secret.
_UNLABELLED = re.compile(r"-1|-100|-99+|[-?]+|na|none|unknown|unlabell?ed|no label|unsup")


def load_own(
    train: str,
    test: str,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    verbalizers: Sequence[str] = (),
    encoding: str | None = None,
) -> Dataset:
    """Read a training file and a test file, and check that they make a classification task."""
    columns = {"text": text_column, "label": label_column}
    train_rows, train_notes = _read(train, columns, encoding, "training")
    test_rows, test_notes = _read(test, columns, encoding, "test")
    labels = _classes(train, train_rows)
    test_rows, hidden_notes = _without_hidden(test, test_rows, labels)
    unknown = test_rows["label"][~test_rows["label"].isin(labels)]
    if len(unknown):
        raise PelicanError(
            f"Line {unknown.index[0]} of {test} has the label {unknown.iloc[0][:60]!r}, which "
            f"{train} lacks. Its labels are {_listed(labels)}."
        )
    notes = list(dict.fromkeys([*train_notes, *test_notes, *hidden_notes]))
    if shared := int(test_rows["text"].isin(train_rows["text"]).sum()):
        notes.append(f"The training file also has {shared} of the test sentences.")
    if untested := sorted(set(labels) - set(test_rows["label"])):  # often a typo
        notes.append(f"No test row has these training labels: {_listed(untested)}.")
    if not verbalizers and all(map(_NUMBER.fullmatch, labels)):
        notes.append(
            "The labels are numbers, so the direct scheme has no meaningful words. "
            "Give it some with 'verbalizers'."
        )
    notes += _doubtful_classes(labels, train_rows, test_rows)
    for rows in (train_rows, test_rows):
        rows["label"] = rows["label"].map(labels.index)
    checksums = {"train": digest(examples(train_rows)), "test": digest(examples(test_rows))}
    words = _words(labels, verbalizers)
    return Dataset(NAME, labels, words, train_rows, test_rows, checksums, tuple(notes))


def _cells(path: str, columns: Mapping[str, str | None], encoding: str | None) -> pd.DataFrame:
    """The columns by name, or else by number, or else a label and a text on each line."""
    usual = {"text": TEXT_NAMES, "label": LABEL_NAMES}
    names = {name: [given] if given else usual[name] for name, given in columns.items()}
    try:
        return read_columns(path, names, advice=_ADVICE, encoding=encoding)
    except PelicanError as error:
        numbers = {name: int(n) for name, n in columns.items() if n and _PLACE.fullmatch(n)}
        if len(numbers) == len(columns):
            return read_numbered(path, numbers, "label", encoding)
        if numbers and isinstance(error, NoColumnError):
            raise PelicanError("Give both columns by number, or both by name.") from error
        if any(columns.values()) or (cells := read_labelled(path, encoding)) is None:
            raise
        return cells


def _read(
    path: str, columns: Mapping[str, str | None], encoding: str | None, part: str
) -> tuple[pd.DataFrame, list[str]]:
    cells = _cells(path, columns, encoding)
    if cells["text"].equals(cells["label"]):
        raise PelicanError(f"One column of {path} can't be both the text and the label. {_ADVICE}")
    rows = pd.DataFrame({"text": cells["text"].map(_text), "label": cells["label"].map(_label)})
    complete = (rows != "").all(axis="columns")
    if not complete.any():
        raise PelicanError(f"{path} has no row with both a text and a label.")
    gaps = rows.index[~complete].tolist()
    notes = [left_out(gaps, part, "no text or no label")] if gaps else []
    rows = rows[complete]
    if _ends_in_a_total(rows):
        notes.append(left_out(rows.index[-1:].tolist(), part, "it is a spreadsheet's total"))
        rows = rows.iloc[:-1].copy()
    return rows, [*cells.attrs["notes"], *notes]


def _ends_in_a_total(rows: pd.DataFrame) -> bool:
    text, label = rows.iloc[-1]
    return len(rows) > 1 and bool(_TOTAL.fullmatch(text) and _NUMBER.fullmatch(label))


def _without_hidden(
    path: str, rows: pd.DataFrame, labels: tuple[str, ...]
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the test rows that are marked as unlabelled, if that mark is no training class."""
    hidden = rows["label"].isin(set(filter(_UNLABELLED.fullmatch, rows["label"])) - set(labels))
    if not hidden.any():
        return rows, []
    marks = _listed(sorted(set(rows["label"][hidden])))
    if hidden.all():
        raise PelicanError(
            f"Every row of {path} has the label {marks}, which marks it as unlabelled. "
            "Use a file with labels, such as the data set's validation split."
        )
    reason = f"{marks} marks a row as unlabelled"
    return rows[~hidden].copy(), [left_out(rows.index[hidden].tolist(), "test", reason)]


def _doubtful_classes(
    labels: tuple[str, ...], train: pd.DataFrame, test: pd.DataFrame
) -> list[str]:
    """Only the user knows whether -1 beside 0 and 1 is a class, so it stays one, with a note."""
    if labels == ("-1", "1"):
        return []
    notes = []
    for label in filter(_UNLABELLED.fullmatch, labels):
        places = [
            f"{part} {some_lines(lines)}"
            for part, rows in (("training", train), ("test", test))
            if (lines := rows.index[rows["label"] == label].tolist())
        ]
        notes.append(
            f"The label {label!r} was read as a class ({'; '.join(places)}). "
            "If it marks rows that have no label, remove those rows or empty their labels."
        )
    return notes


def _text(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def _label(cell: str) -> str:
    """One spelling for a label, whatever a spreadsheet or a typist did to it."""
    label = _text(unicodedata.normalize("NFKC", cell)).lower()
    label = label.rstrip(". ") or label
    number = label.replace("−", "-")
    if _NUMBER.fullmatch(number):
        value = Decimal(number.replace(",", "."))
        # 1.0 is 1, but 1.10 may be the tenth after 1.1.
        return format(value.normalize() + 0 if value == int(value) else value, "f")
    return "" if _NO_LABEL.fullmatch(label) else label


def _classes(path: str, rows: pd.DataFrame) -> tuple[str, ...]:
    labels = sorted(set(rows["label"]))
    if len(labels) == 1:
        raise PelicanError(f"{path} has a single class, {_listed(labels)}. It needs two or more.")
    if len(labels) > MAX_CLASSES:
        raise PelicanError(
            f"{path} has {len(labels)} different labels, and the limit is {MAX_CLASSES} classes. "
            "Is the label column the right one?"
        )
    return tuple(sorted(labels, key=Decimal) if all(map(_NUMBER.fullmatch, labels)) else labels)


def _words(labels: tuple[str, ...], verbalizers: Sequence[str]) -> tuple[str, ...]:
    """The direct verbalizers: the labels, words in the labels' order, or LABEL=WORD pairs."""
    words = [_text(word) for word in verbalizers] or list(labels)
    if any("=" in word for word in verbalizers):
        chosen = {_label(key): word.strip() for key, _, word in (w.partition("=") for w in words)}
        if set(chosen) != set(labels) or len(words) != len(labels):
            raise PelicanError(f"Give one verbalizer LABEL=WORD for each of {_listed(labels)}.")
        words = [chosen[label] for label in labels]
    if len(words) < len(labels):
        raise PelicanError(
            f"There are {len(labels)} classes ({_listed(labels)}), so 'verbalizers' needs "
            f"{len(labels)} words, not {len(words)}."
        )
    words = words[: len(labels)]
    if len(set(words)) < len(words):
        raise PelicanError(f"Each class needs a verbalizer of its own, not {_listed(words)}.")
    if not all(0 < len(word) <= MAX_VERBALIZER for word in words):
        raise PelicanError(
            f"A verbalizer has 1 to {MAX_VERBALIZER} characters, unlike one of {_listed(words)}. "
            "Give others with 'verbalizers'."
        )
    return tuple(words)


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(repr(label[:MAX_VERBALIZER]) for label in labels)
