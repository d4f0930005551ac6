"""Read the number in an output, whatever letters and spaces stand between its digits."""

import re

_MINUS = re.compile(r"[-−–﹣－][^\S\n]{0,4}(?:[A-Z]{1,2} ?)?$")
_BULLET = re.compile(r"\n\s{0,8}- (?:[A-Z]{1,2} ?)?$")
# A point or a stroke between digits, or a comma before the last one or two. A full stop is none.
_FRACTION = re.compile(
    r"(?<![A-Za-z.])[./](?=[0-9])|(?<=[0-9]) [./] (?=(?:[A-Z]{1,2} )?[0-9])"
    r"|(?<=[0-9]{2}),(?=[0-9]{1,2}(?![0-9,]))"
)


def digits(text: str) -> list[str]:
    """Every digit, in order."""
    return re.findall(r"[0-9]", text)


def symbols(output: str) -> list[str]:
    """The digits, with ``-`` and ``.`` if a sign or a fraction makes them another number."""
    if not (first := re.search(r"[0-9]", output)):
        return []
    before = output[max(first.start() - 16, 0) : first.start()]
    sign = ["-"] if _MINUS.search(before) and not _BULLET.search(before) else []
    if not (point := _FRACTION.search(output)):
        return sign + digits(output)
    whole, fraction = digits(output[: point.start()]), digits(output[point.end() :])
    nothing = set(fraction) == {"0"} and "/" not in point[0]  # as in 15.0
    return sign + whole + ([] if nothing else [".", *fraction])
