"""Find the explanation and the output in a completion."""

import re
from dataclasses import dataclass

_LABEL = re.compile(r"Explanation:|Output:|Instruction:|Example \d{1,9}:")
_ECHO = re.compile(r"\s*(?:Example \d{1,9}:\s*)?(?:Instruction:[^\n]*)?")
_LOOSE_LABEL = re.compile(r"\b(explanation|output|instruction|answer)[*_` ]{0,4}:", re.IGNORECASE)
_DECORATION = re.compile(r"```[a-z]{0,20}|\\(?:boxed|text|mathrm|mathbf)|\\[][(),]|\*\*|[`#_${}]")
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
    """The text without the Markdown and TeX of a chat model. Every character keeps its place."""

    def label(match: re.Match[str]) -> str:
        name = "Output" if match[1].lower() == "answer" else match[1].capitalize()
        return f"{name}:".ljust(len(match[0]))

    return _DECORATION.sub(lambda match: " " * len(match[0]), _LOOSE_LABEL.sub(label, text))


def first_statement(output: str) -> str:
    """An output's first paragraph, without its punctuation: chat models add a closing remark."""
    return re.sub(r"""[*.,;!"'>()\[\]-]""", " ", first_paragraph(output))


def first_paragraph(output: str) -> str:
    """An output as far as its first blank line."""
    return re.split(r"\n[^\S\n]*\n", output.strip(), maxsplit=1)[0]
