"""Read a SCAN rationale, in our wording or the authors', and judge each step."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

from pelican_lib.markup.scan_grammar import TIMES, Command, Phrase
from pelican_lib.markup.steps import Fault, Kind, Step, captured, phrasing

Rename = Callable[[str], str]

_QUOTE = r'"([^"\n]{0,120})"'
_NUMBER = r"(\d{1,9})"
_UNIT = r"([A-Z]{1,20}(?: [A-Z]{1,20}){0,11})\b"
_COUNT = rf"((?:\d{{1,9}} ?[x×*] ?){{0,3}}\d{{1,9}} ?= ?)?{_NUMBER}"
_SPLIT = phrasing(
    rf"instructions:? (\d)\) ?{_QUOTE},? and (\d)\) ?{_QUOTE}\.?",
    rf"first {_QUOTE},? then {_QUOTE}\.?",
)
_PART = phrasing(rf"\b(\d)\) ?{_QUOTE}", rf"Part (\d) is {_QUOTE}")
_THEIR_CLAIM = phrasing(rf"{_QUOTE},? (?:results in|corresponds to) {_COUNT} {_UNIT}")
_OUR_CLAIM = phrasing(rf"unit is {_UNIT},? and its count is {_COUNT}")
_REPETITIONS = phrasing(rf"{_QUOTE},? results in {_NUMBER} repetitions")
_MEANINGS = {"around": 4, "opposite": 2, "twice": TIMES["twice"], "thrice": TIMES["thrice"]}


def check_explanation(command: Command, text: str, finished: bool, rename: Rename) -> list[Step]:
    """The split, if it is stated, and then a step for each part."""
    steps: list[Step] = []
    parts = [rename(str(part)) for part in command.parts]
    splits = list(_SPLIT.finditer(text))
    unsplit = _SPLIT.sub(lambda split: " " * len(split[0]), text)  # its "1)" opens no part
    openings = sorted([*splits, *_PART.finditer(unsplit)], key=lambda match: match.start())
    starts = [_sentence_start(text, m) if m.re is _SPLIT else m.start() for m in openings]
    done: set[int] = set()
    for opening, start, limit in zip(openings, starts, [*starts[1:], len(text)], strict=False):
        if opening.re is _SPLIT:
            steps.append(Step(start, opening.end(), _check_split(parts, captured(opening))))
            continue
        label, quote = captured(opening)
        index, body = int(label) - 1, text[start : max(limit, opening.end())].rstrip()
        if index in done or not 0 <= index < len(parts):
            fault: Fault | None = Fault(Kind.WRONG_SPLIT, _listing(parts), f'a further "{quote}"')
        elif _tidy(quote) != parts[index]:
            kind = Kind.WRONG_ORDER if _tidy(quote) in parts else Kind.WRONG_SPLIT
            fault = Fault(kind, f'"{parts[index]}"', f'"{quote}"')
        else:
            fault = _check_part(command.parts[index], body, rename)
        done.add(index)
        steps.append(Step(start, start + len(body), fault))
    if finished and steps and (left := [p for i, p in enumerate(parts) if i not in done]):
        fault = Fault(Kind.WRONG_SPLIT, f'a step for "{left[0]}"', "none")
        steps.append(Step(steps[-1].end, steps[-1].end, fault))
    return steps


def _check_split(parts: list[str], groups: list[str]) -> Fault | None:
    if len(groups) == 4:  # the authors number the parts in the order of doing
        groups = [groups[1], groups[3]] if groups[0] <= groups[2] else [groups[3], groups[1]]
    found = [_tidy(group) for group in groups]
    if found == parts:
        return None
    kind = Kind.WRONG_ORDER if found[::-1] == parts else Kind.WRONG_SPLIT
    return Fault(kind, _listing(parts), _listing(found))


def _check_part(part: Phrase, body: str, rename: Rename) -> Fault | None:
    """The last claim concludes the step. An earlier one may be about the part done once."""
    if ours := _OUR_CLAIM.search(body):
        return _check_claim(part, ours[2], ours[3], ours[1], rename)
    claims = list(_THEIR_CLAIM.finditer(body))
    if not claims:
        return Fault(Kind.UNREADABLE, "a unit and its count", "neither")
    for word, count in _REPETITIONS.findall(body):
        if (meaning := _MEANINGS.get(rename(word), int(count))) != int(count):
            return Fault(Kind.WRONG_COUNT, f'{meaning} for "{word}"', count)
    once = replace(part, times="")
    earlier = [(once, claim) for claim in claims[:-1] if _tidy(claim[1]) == rename(str(once))]
    faults = (
        _check_claim(phrase, claim[2], claim[3], claim[4], rename)
        for phrase, claim in [*earlier, (part, claims[-1])]
    )
    return next(filter(None, faults), None)


def _check_claim(
    phrase: Phrase, product: str | None, count: str, unit: str, rename: Rename
) -> Fault | None:
    right_unit, found_unit = rename(" ".join(phrase.unit)).split(), unit.split()
    # 2 LEFT and 1 LEFT LEFT are the same actions, and both are right.
    if found_unit * len(right_unit) != right_unit * len(found_unit):
        return Fault(Kind.WRONG_UNIT, " ".join(right_unit), " ".join(found_unit))
    value = math.prod(map(int, re.findall(r"[0-9]+", product or count)))
    if value != int(count) or int(count) * len(found_unit) != phrase.count * len(right_unit):
        found = f"{product or ''}{count} {' '.join(found_unit)}"
        return Fault(Kind.WRONG_COUNT, f"{phrase.count} {' '.join(right_unit)}", found)
    return None


def _sentence_start(text: str, match: re.Match[str]) -> int:
    window = max(match.start() - 200, 0)
    start = max(window, *(text.rfind(mark, window, match.start()) + 1 for mark in ".\n"))
    return match.start() - len(text[start : match.start()].lstrip())


def _tidy(quote: str) -> str:
    return " ".join(quote.lower().strip(" .,").split())


def _listing(parts: list[str]) -> str:
    return ", then ".join(f'"{part}"' for part in parts)
