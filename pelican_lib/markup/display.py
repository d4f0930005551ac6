"""A completion as HTML: all of it text, the markup highlighted, the first wrong step marked."""

import html
import re
from typing import Any

from pelican_lib.markup.steps import Fault
from pelican_lib.markup.task import Task
from pelican_lib.markup.verifier import Review

# Inline styles, which Colab keeps. The colours are translucent, to suit dark pages too.
_BLOCK = "white-space: pre-wrap; overflow-wrap: anywhere; font-size: 0.8rem; line-height: 1.5"
_MARKUP = "background: rgba(240, 228, 66, 0.45); color: inherit; padding: 0; border-radius: 2px"
_WRONG = "background: rgba(213, 94, 0, 0.16); border-bottom: 2px solid #D55E00"


def text_html(task: Task[Any], text: str) -> str:
    """A prompt or a completion with its markup highlighted."""
    return f'<pre style="{_BLOCK}">{_highlight(task, text)}</pre>'


def review_html(task: Task[Any], instruction: str, completion: str, review: Review) -> str:
    """A completion under its instruction, and the verifier's verdict under that."""
    body = _highlight(task, completion)
    verdict = f"The answer is {'cut off' if review.status == 'truncated' else review.status}"
    if (step := review.first_wrong) and step.fault:
        wrong = _highlight(task, completion[step.start : step.end]) or " [a step is missing] "
        marked = f'<span class="wrong-step" style="{_WRONG}">{wrong}</span>'
        body = _highlight(task, completion[: step.start]) + marked
        body += _highlight(task, completion[step.end :])
        verdict += f". First wrong step: {describe_fault(step.fault)}"
    else:
        verdict += ", and so is every step"
    heading = f"<b>Instruction:</b> {_highlight(task, instruction)}"
    return f'<pre style="{_BLOCK}">{heading}\n{body.lstrip()}</pre><p>{html.escape(verdict)}.</p>'


def describe_fault(fault: Fault) -> str:
    """A fault in a few words."""
    place = f" at {fault.position}" if fault.position else ""
    values = f" (expected {fault.expected}; found {fault.found})" if fault.found else ""
    return f"{fault.kind.label}{place}{values}"


def _highlight(task: Task[Any], text: str) -> str:
    pieces, done = [], 0
    for token in re.finditer(task.markup_pattern, text):
        pieces.append(html.escape(text[done : token.start()]))
        pieces.append(f'<mark style="{_MARKUP}">{html.escape(token[0])}</mark>')
        done = token.end()
    return "".join(pieces) + html.escape(text[done:])
