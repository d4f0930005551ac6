"""Read a number: one that a person typed, or the one in a model's output."""

import re
from decimal import Decimal

from pelican_lib.markup.sums import LETTERS

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WHOLE = re.compile(
    r"[0-9]+(?:_[0-9]+)*"
    r"|[0-9](?: [0-9])+"  # as the prompts spell a number
    r"|[1-9][0-9]{0,2}([, '’])[0-9]{3}(?:\1[0-9]{3})*"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
)
_TAGGED = re.compile(r"(?:[A-Z]{1,2} ?[0-9] ?)+")
SCIENTIFIC = re.compile(r"(?<![A-Za-z0-9.])[0-9]+(?:\.[0-9]+)?[eE]\+?[0-9]{1,3}(?![0-9A-Za-z])")
# Between two digits of one number: spacing, grouping, emphasis, and the next digit's letter.
_WITHIN = re.compile(r"[\s,_'’|*`\\{}]*(?:[A-Z]{1,2}[\s*:=_-]*)?")
_MINUS = re.compile(r"[-−–﹣－][^\S\n]{0,4}(?:[A-Z]{1,2} ?)?$")
_BULLET = re.compile(r"\n\s{0,8}- (?:[A-Z]{1,2} ?)?$")
# A point or a stroke between digits, or a comma before the last one or two. A full stop is none.
_FRACTION = re.compile(
    r"(?<![A-Za-z.])[./](?=[0-9])|(?<=[0-9]) [./] (?=(?:[A-Z]{1,2} )?[0-9])"
    r"|(?<=[0-9]{2}),(?=[0-9]{1,2}(?![0-9,]))"
)


def narrow(text: str) -> str:
    """Full-width digits and signs as ASCII. NFKC would also turn 2² into 22."""
    return text.translate(_FULL_WIDTH)


def digits(text: str) -> list[str]:
    """Every digit, in order."""
    return re.findall(r"[0-9]", text)


def whole_number(text: str) -> str | None:
    """The digits of a typed whole number, or ``None`` if the text could mean anything else."""
    found = "".join(digits(text))
    if _TAGGED.fullmatch(text):
        places = tuple(reversed(re.findall("[A-Z]+", text)))
        return found if places == LETTERS[: len(found)] else None
    return found if _WHOLE.fullmatch(text) else None


def written_out(text: str) -> str:
    """The text with its first number such as 3E+11 in full."""
    return SCIENTIFIC.sub(lambda number: format(Decimal(number[0]), "f"), text, count=1)


def one_number(output: str) -> list[str]:
    """The ``symbols`` of an output. What parts two numbers, as in "71 or 82", is one more."""
    output = narrow(output)
    if exponent := SCIENTIFIC.search(output):
        return [
            *symbols(output[: exponent.start()]),
            exponent[0],
            *digits(output[exponent.end() :]),
        ]
    is_tagged = re.match(r"[^0-9]*?\b[A-Z]{1,2} ?[0-9]", output)
    for gap in re.finditer(r"(?<=[0-9])([^0-9]+)(?=([0-9]+))", output):
        is_word = not is_tagged and len(gap[2]) > 1 and re.search("[A-Z]", gap[1])  # 71 OR 82
        is_point = _FRACTION.search(output, gap.start(), gap.end() + 1)
        if not is_point and (is_word or not _WITHIN.fullmatch(gap[1])):
            parting = " ".join(gap[1].split())
            return [*symbols(output[: gap.start()]), parting, *digits(output[gap.end() :])]
    return symbols(output)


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
