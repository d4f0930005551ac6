"""Read an addition rationale, in our wording or the authors', and judge each step.

We look for statements, not lines, so that the layout doesn't matter. A column's statements come
in a fixed order, and a new step starts where that order starts again.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pelican_lib.markup.steps import Fault, Kind, Step, captured, phrasing
from pelican_lib.markup.sums import LETTERS, Column, Sum

_LETTER = r"([A-Z]{1,2})\b"
_EXTENT = r"([A-Z]{1,2}|\d{1,9})\b"
_DIGIT = r"((?:[A-Z]{1,2} ?)?\d{1,9})"
_REACHES = rf"(?:goes until position|reaches|has length) {_EXTENT}"
_LENGTHS, _COLUMN, _LAST = "lengths", "column", "last"

# name: (the step that it belongs to, its rank there, its wordings)
_STATEMENTS = {
    "first": (_LENGTHS, 0, phrasing(rf"first number {_REACHES}")),
    "second": (_LENGTHS, 0, phrasing(rf"second (?:number )?{_REACHES}")),
    "longer": (
        _LENGTHS,
        1,
        phrasing(r"(first|second) number is the longe", r"have (equal) length"),
    ),
    "letters": (_LENGTHS, 1, phrasing(r"positions ([A-Z]{1,2}\b(?:, ?[A-Z]{1,2}\b){0,200})")),
    "stop": (_LENGTHS, 1, phrasing(rf"stop after {_EXTENT}")),
    "carry_in": (_COLUMN, 0, phrasing(r"carry (\d{1,9}) is summed")),
    "position": (_COLUMN, 1, phrasing(rf"in position {_LETTER}", rf"\bAt {_LETTER}")),
    "digits": (_COLUMN, 2, phrasing(rf"(?:which|digits) are {_DIGIT} and {_DIGIT}")),
    "equation": (
        _COLUMN,
        3,
        phrasing(r"\b(\d{1,9}(?: ?\+ ?\d{1,9}){1,20}),? ?(?:=|which equals(?: to)?) ?(\d{1,9})"),
    ),
    "comparison": (_COLUMN, 4, phrasing(r"Because (\d(?: ?\d){0,8}) is (greater|less)")),
    "carry": (_COLUMN, 5, phrasing(r"(?:results in|and) carry (\d{1,9})")),
    "written": (_COLUMN, 5, phrasing(rf"write {_DIGIT}", rf"(?<=carry\s\d) and {_DIGIT}")),
    "last": (_LAST, 0, phrasing(rf"(?:remaining carry results in|last carry gives) {_DIGIT}")),
}
_PLACES = {letter: place for place, letter in enumerate(LETTERS)}
_SENTENCE_END = re.compile(r"[^.\n]{0,200}\.?")


@dataclass
class _Reading:
    """The statements of one step, by name."""

    role: str
    start: int
    end: int = 0
    rank: int = 0
    said: dict[str, list[str]] = field(default_factory=dict)


def check_explanation(problem: Sum, text: str, finished: bool) -> list[Step]:
    """The lengths, if they are stated, a step for each column, and the last carry."""
    columns, steps = problem.columns, []
    place, closed = 0, False  # the position that is due, and whether a last carry was written
    for reading in _read(text):
        if reading.role == _LENGTHS:
            fault = _check_lengths(problem, reading.said)
        elif reading.role == _LAST:
            fault = _check_last_carry(columns, place, closed, reading.said["last"][0])
            closed = True
        else:
            named = _named_place(reading.said, place)
            fault = _check_place(columns, place, named, closed)
            if not fault:
                at = columns[named] if named < len(columns) else Column(1, 0, 0)
                fault = _check_column(at, LETTERS[named], reading.said)
            place = named + 1
        steps.append(Step(reading.start, reading.end, fault))
    if finished and steps and not closed and (fault := _check_end(columns, place)):
        steps.append(Step(steps[-1].end, steps[-1].end, fault))
    return steps


def _read(text: str) -> list[_Reading]:
    matches = [(m, name) for name, (*_, said) in _STATEMENTS.items() for m in said.finditer(text)]
    readings: list[_Reading] = []
    for match, name in sorted(matches, key=lambda pair: pair[0].start()):
        role, rank, _ = _STATEMENTS[name]
        last = readings[-1] if readings else None
        if last is None or role != last.role or rank < last.rank or name in last.said:
            if last:
                last.end = min(last.end, match.start())
            window = max(last.end if last else 0, match.start() - 200)
            start = max(window, *(text.rfind(mark, window, match.start()) + 1 for mark in ".\n"))
            last = _Reading(role, match.start() - len(text[start : match.start()].lstrip()))
            readings.append(last)
        rest = _SENTENCE_END.match(text, match.end())
        last.rank, last.end, last.said[name] = rank, rest.end() if rest else 0, captured(match)
    return readings


def _check_lengths(problem: Sum, said: dict[str, list[str]]) -> Fault | None:
    first, second = problem.lengths
    longer = max(first, second)
    for name, length in (("first", first), ("second", second), ("stop", longer)):
        letter = LETTERS[length - 1]
        for found in said.get(name, ()):
            if found not in (letter, str(length)):
                expected = str(length) if found.isdigit() else letter
                return Fault(Kind.WRONG_LENGTH, expected, found, letter)
    top = LETTERS[longer - 1]
    which = "equal" if first == second else "first" if first > second else "second"
    if (found := said.get("longer", [which])[0]) != which:
        return Fault(Kind.WRONG_LENGTH, which, found, top)
    for found in said.get("letters", ()):
        if re.findall(r"[A-Z]+", found) != list(LETTERS[:longer]):
            return Fault(Kind.WRONG_LENGTH, ", ".join(LETTERS[:longer]), found, top)
    return None


def _named_place(said: dict[str, list[str]], due: int) -> int:
    """The position that a step says it is at. Without markup it is at the one that is due."""
    labels = [*said.get("position", ()), *(_split(d)[0] for d in said.get("digits", ()))]
    return next((_PLACES[label] for label in labels if label), due)


def _check_place(columns: list[Column], due: int, named: int, closed: bool) -> Fault | None:
    # A last carry may also be worked as one more column, 1 + 0 + 0.
    positions = len(columns) + columns[-1].carry
    found = LETTERS[min(named, len(LETTERS) - 1)]
    if closed or due >= positions or (due == len(columns) and named != due):
        due_now = "the output" if closed or due >= positions else "the last carry"
        return Fault(Kind.EXTRA_POSITION, due_now, found, found)
    if named > due:
        return Fault(Kind.SKIPPED_POSITION, LETTERS[due], found, LETTERS[due])
    return (
        Fault(Kind.EXTRA_POSITION, LETTERS[due], f"{found} again", found) if named < due else None
    )


def _check_column(column: Column, letter: str, said: dict[str, list[str]]) -> Fault | None:
    for kind, expected, found in false_statements(column, letter, said):
        return Fault(kind, str(expected), str(found), letter)
    if not {"equation", "written"} <= said.keys():
        return Fault(Kind.UNREADABLE, "a sum and the digit to write", "less than that", letter)
    return None


def false_statements(
    column: Column, letter: str, said: dict[str, list[str]]
) -> Iterator[tuple[Kind, object, object]]:
    """Each statement of a step that is false of its column, in the order of writing."""
    digits, addends = [column.first, column.second], [column.carry_in, column.first, column.second]
    if "carry_in" in said and int(said["carry_in"][0]) != column.carry_in:
        yield Kind.WRONG_CARRY, column.carry_in, said["carry_in"][0]
    if "digits" in said:
        labels, read = zip(*map(_split, said["digits"]), strict=True)
        if sorted(read) != sorted(digits) or not set(labels) <= {"", letter}:
            expected = [f"{letter} {d}" if labels[0] else str(d) for d in digits]
            yield Kind.MISREAD_DIGIT, " and ".join(expected), " and ".join(said["digits"])
    if "equation" in said:
        terms, total = said["equation"]
        found = [int(term) for term in terms.split("+")]
        if _without_zeros(found) != _without_zeros(addends):
            # Where the digits are not read out first, the sum is the reading.
            last_two_right = sorted(found[-2:]) == sorted(digits)
            misread = "digits" not in said and not last_two_right
            kind = Kind.MISREAD_DIGIT if misread else Kind.WRONG_ADDENDS
            yield kind, " + ".join(map(str, addends)), terms
        if int(total) != column.total:
            yield Kind.WRONG_SUM, column.total, total
    if "comparison" in said:
        total, relation = said["comparison"]
        if int("".join(total.split())) != column.total:
            yield Kind.WRONG_SUM, column.total, total
        if (relation == "greater") != bool(column.carry):
            yield Kind.WRONG_CARRY, "greater" if column.carry else "less", relation
    for name, (text, *_) in said.items():
        if name == "carry" and int(text) != column.carry:
            yield Kind.WRONG_CARRY, column.carry, text
        if name == "written" and _split(text) not in ((letter, column.digit), ("", column.digit)):
            tag = f"{letter} " if _split(text)[0] else ""
            yield Kind.WRONG_DIGIT_WRITTEN, f"{tag}{column.digit}", text


def _check_last_carry(columns: list[Column], due: int, closed: bool, found: str) -> Fault | None:
    if due < len(columns):
        return Fault(Kind.SKIPPED_POSITION, LETTERS[due], "a last carry", LETTERS[due])
    letter = LETTERS[len(columns)]
    if closed or due > len(columns) or not columns[-1].carry:
        return Fault(Kind.SPURIOUS_FINAL_CARRY, "the output", found, letter)
    if _split(found) not in ((letter, 1), ("", 1)):
        expected = f"{letter} 1" if _split(found)[0] else "1"
        return Fault(Kind.WRONG_DIGIT_WRITTEN, expected, found, letter)
    return None


def _check_end(columns: list[Column], due: int) -> Fault | None:
    if due < len(columns):
        return Fault(Kind.SKIPPED_POSITION, LETTERS[due], "the output", LETTERS[due])
    if due == len(columns) and columns[-1].carry:
        return Fault(Kind.MISSING_FINAL_CARRY, "a last carry", "the output", LETTERS[due])
    return None


def _split(digit: str) -> tuple[str, int]:
    """``B 7`` as ``("B", 7)``, and ``7`` as ``("", 7)``."""
    label = digit.rstrip("0123456789")
    return label.strip(), int(digit[len(label) :])


def _without_zeros(numbers: list[int]) -> list[int]:
    return sorted(filter(None, numbers))
