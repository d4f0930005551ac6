"""Find the explanation and the output in a completion."""

import re
from dataclasses import dataclass

_LABEL = re.compile(r"Explanation:|Output:|Instruction:|Example \d{1,9}:")
_ECHO = re.compile(r"\s*(?:Example \d{1,9}:\s*)?(?:Instruction:[^\n]*)?")
_LOOSE_LABEL = re.compile(r"\b(explanation|output|instruction|answer)[*_` ]{0,4}:", re.IGNORECASE)
_DECORATION = re.compile(r"```[a-z]{0,20}|\\(?:boxed|text|mathrm|mathbf)|\\[][(),]|\*\*|[`#_${}]")
# The tokens that start, end or pad a reply, which a decoder may have been told to keep.
_SPECIAL_TOKEN = re.compile(
    r"<\|(?:im_)?start\|>assistant|<[|｜][^<>\s]{1,40}>|<\w{1,20}\|>"
    r"|<(?:/?s|pad|[be]os|end_of_turn|extra_id_\d{1,3})>|\[(?:PAD|SEP|EOS)\]"
)
# The ways in which a chat model says "this is my answer". A box may hold one level of braces.
_MARKED_ANSWER = re.compile(
    r"\\boxed ?\{((?:[^{}]|\{[^{}]{0,1000}\}){0,1000})\}"
    r"|<answer>([^<]{0,1000})</answer>"
    r"|^#### ([-0-9][0-9,. ]{0,200})$"
    r"|\b(?i:answer is)\b(?:[*_: ]{0,8}\n\s{0,8})?(?![^\n]{0,200}\\boxed)([^\n]{1,1000})",
    re.MULTILINE,
)
_QUOTES = str.maketrans("“”„", '"""')


@dataclass(frozen=True)
class Sections:
    """Where a completion's parts lie. ``opening`` is the text before any label."""

    opening: slice
    explanation: slice | None
    output: slice | None


def find_sections(text: str) -> Sections:
    """Split at the labels, skipping an echo of the query and stopping at the next example."""
    echo = _ECHO.match(text)
    start, name = echo.end() if echo else 0, "opening"
    found: dict[str, slice] = {}
    for label in _LABEL.finditer(text, start):
        found[name] = slice(start, label.start())
        start, name = label.end(), label[0]
        if name in found or name not in ("Explanation:", "Output:"):
            break
    else:
        found[name] = slice(start, len(text))
    return Sections(found["opening"], found.get("Explanation:"), found.get("Output:"))


def straighten(text: str) -> str:
    """The text with straight quotation marks. Every character keeps its place."""
    return text.translate(_QUOTES)


def undecorate(text: str) -> str:
    """The text without Markdown, TeX and special tokens. Every character keeps its place."""

    def label(match: re.Match[str]) -> str:
        name = "Output" if match[1].lower() == "answer" else match[1].capitalize()
        return f"{name}:".ljust(len(match[0]))

    # What follows an end token is no part of the answer, so a token becomes a paragraph's end.
    text = _SPECIAL_TOKEN.sub(lambda match: "\n\n".ljust(len(match[0])), text)
    return _DECORATION.sub(lambda match: " " * len(match[0]), _LOOSE_LABEL.sub(label, text))


def marked_answer(text: str, within: slice) -> slice | None:
    """The last answer that the text itself marks as one, as with ``\\boxed{}``."""
    marks = list(_MARKED_ANSWER.finditer(text, within.start, within.stop))
    return slice(*marks[-1].span(marks[-1].lastindex or 0)) if marks else None


def first_statement(output: str) -> str:
    """An output's first paragraph, without its punctuation: chat models add a closing remark."""
    return re.sub(r"""[*.,:;!"'>()\[\]-]""", " ", first_paragraph(output))


def first_paragraph(output: str) -> str:
    """An output as far as its first blank line."""
    return paragraphs(output.strip())[0]


def paragraphs(text: str) -> list[str]:
    """The pieces between blank lines."""
    return re.split(r"\n[^\S\n]*\n", text)
