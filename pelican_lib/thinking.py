"""Tell what a model thought from what it answered. Files, servers and local models all ask here."""

import re
from typing import NamedTuple

ROOM = 4096  # tokens allowed for thinking, once a model shows some and no budget was set

_BRACKETS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
# Decoded without its special tokens, gpt-oss writes "analysisWe add...assistantfinal7182".
_OPENING = [*map(re.escape, _BRACKETS), r"\A\s*(?-i:analysis)(?![\s:.,;])"]
_CLOSING = [*map(re.escape, _BRACKETS.values()), "(?-i:assistantfinal)"]
_BRACKET = re.compile(f"({'|'.join(_OPENING)})|({'|'.join(_CLOSING)})", re.IGNORECASE)


class Split(NamedTuple):
    """``blanked`` is the whole text with spaces for its thinking, so every place is kept.

    ``answer`` is the rest, closed up. A thought is ``unfinished`` if the text ends inside it.
    """

    thinking: str
    answer: str
    blanked: str
    unfinished: bool


def split(text: str) -> Split:
    """Take out every thought. A lone closing bracket ends one that the chat template opened."""
    spans: list[tuple[int, int]] = []
    opened = None
    for bracket in _BRACKET.finditer(text):
        if bracket[1]:
            opened = bracket.start() if opened is None else opened
        elif opened is None:
            spans = [(0, bracket.end())]
        else:
            spans.append((opened, bracket.end()))
            opened = None
    if opened is not None:
        spans.append((opened, len(text)))
    if not spans:
        return Split("", text, text, False)
    thoughts = [text[start:end] for start, end in spans]
    starts, ends = zip(*spans, strict=True)
    said = [text[start:end] for start, end in zip((0, *ends), (*starts, len(text)), strict=True)]
    return Split(
        "\n".join(filter(None, (_BRACKET.sub("", thought).strip() for thought in thoughts))),
        "".join(said).lstrip(),
        "".join(part + " " * len(gap) for part, gap in zip(said, [*thoughts, ""], strict=True)),
        opened is not None,
    )


def may_begin(text: str) -> bool:
    """Whether the next characters could still open a thought, so that no stop should fire yet."""
    start = text.lstrip().lower()
    return len(text) - len(start) <= 4 and any(opening.startswith(start) for opening in _BRACKETS)
