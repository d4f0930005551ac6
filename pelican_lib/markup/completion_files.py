"""The instructions and completions in a file: a table, the authors' log or the harness's."""

import contextlib
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from pelican_lib.errors import PelicanError
from pelican_lib.files.columns import NoColumnError, read_columns, some_lines
from pelican_lib.markup import numerals
from pelican_lib.markup.task import Task

_HEADERS = {"instruction": ("instruction", "prompt"), "completion": ("completion", "candidate")}
_HARNESS_HEADERS = {
    "doc_id": ("doc_id",),
    "doc": ("doc",),
    "arguments": ("arguments",),
    "completion": ("resps",),
}
# Whole completions that may be the work of the program which saved the file, and not the model's.
_DOUBTS = {
    numerals.SCIENTIFIC: "A number such as 3E+11 is no exact match ({}). A spreadsheet may have "
    "rounded it: save that column as text.",
    re.compile(r"[1-9][0-9]{0,2}(\.[0-9]{3})+"): "In a number such as 7.182, the point was read "
    "as a decimal point ({}). If it groups thousands, save that column without it.",
    re.compile(r"#[A-Z0/]+[!?]|#N/A"): "A spreadsheet's error was scored as a completion ({}).",
    re.compile(r"\[+['\"].*['\"]\]+", re.DOTALL): "A printed list was scored with its brackets "
    "({}). Save the text alone, or use JSON Lines.",
}


def read_completions(task: Task[Any], path: Path, encoding: str | None) -> pd.DataFrame:
    """The columns ``instruction`` and ``completion`` by line, with ``attrs["notes"]``."""
    table = _table(task, path, encoding)
    notes = (*table.attrs["notes"], *_doubts(table["completion"]))
    table = table.assign(instruction=table["instruction"].map(_query))
    table.attrs["notes"] = notes
    return table


def _table(task: Task[Any], path: Path, encoding: str | None) -> pd.DataFrame:
    try:
        return read_columns(path, _HEADERS, encoding=encoding)
    except NoColumnError:
        with contextlib.suppress(NoColumnError):
            return _harness_log(path, encoding)
        # The authors' few-shot SCAN files have no header, and the right actions come second.
        with contextlib.suppress(PelicanError):
            names = {name: (name,) for name in ("instruction", "actions", "completion")}
            table = read_columns(path, names, headerless=True, encoding=encoding)
            instruction, actions, _ = table.iloc[0]
            if task.strip(actions) == task.answer(task.parse(instruction)):
                return table
        raise


def _harness_log(path: Path, encoding: str | None) -> pd.DataFrame:
    """What lm-evaluation-harness writes with ``--log_samples``: the replies before any filter."""
    table = read_columns(path, _HARNESS_HEADERS, nested=("doc", "arguments"), encoding=encoding)
    table = table.drop_duplicates()  # a sample is logged once for each filter
    instructions = []
    for line, doc, arguments in table[["doc", "arguments"]].itertuples():
        try:
            stated = json.loads(doc).get("instruction")
            instructions.append(str(stated or json.loads(arguments)["gen_args_0"]["arg_0"]))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise PelicanError(
                f"Line {line} of {path} has no instruction in its `doc`, and no prompt."
            ) from None
    return table.assign(instruction=instructions)


def _query(prompt: str) -> str:
    """The instruction that a whole prompt ends with. A bare instruction stays as it is."""
    instructions = re.findall(r"^Instruction:(.*)", prompt, re.MULTILINE)
    return instructions[-1].strip() if instructions else prompt


def _doubts(completions: pd.Series) -> list[str]:
    notes = []
    for form, note in _DOUBTS.items():
        doubted = [bool(form.fullmatch(text.strip())) for text in completions]
        if any(doubted):
            notes.append(note.format(some_lines(completions.index[doubted].tolist())))
    return notes
