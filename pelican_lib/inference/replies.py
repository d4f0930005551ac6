"""Read a server's reply: a completion, or a failure that must never be scored as an answer."""

import json
from collections.abc import Sequence
from typing import Any

from pelican_lib.inference.interface import Completion, completion_of

_RAN_OUT = ("length", "max_tokens", "model_length")
_UNFINISHED = (None, "error", "abort", "insufficient_system_resource", "load", "unload")
_WITHHELD = ("content_filter", "safety", "recitation", "refusal", "tool_calls", "function_call")


class BadReplyError(Exception):
    """A reply that came with status 200 but holds no completion. Another try ``may_pass``."""

    def __init__(self, what: str, may_pass: bool = True) -> None:
        super().__init__(what)
        self.may_pass = may_pass


class NoContentError(BadReplyError):
    """The answer is null, as when a stop string has fired inside the model's thinking."""


def parse(content: str) -> dict[str, Any]:
    """The reply as JSON, unless it reports an error."""
    try:
        reply = json.loads(content)
        error = reply.get("error") or (reply if reply.get("object") == "error" else None)
    except (ValueError, AttributeError, RecursionError):
        raise BadReplyError("a reply that is empty, cut short or not a completion") from None
    if error:
        raise BadReplyError(f"an error with status 200: {message_of(error)}")
    return reply


def message_of(error: object) -> str:
    """The words of an error, in any of the shapes that servers give it."""
    return str(error.get("message", error) if isinstance(error, dict) else error)


def read(reply: dict[str, Any], stop: Sequence[str]) -> Completion:
    """The completion in a reply of OpenAI's form."""
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message = choice["message"] if "message" in choice else {"content": choice["text"]}
        text, thought = _texts(message.get("content"))
        thought += _texts(message.get("reasoning_content") or message.get("reasoning"))[0]
        hidden = int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0)
        tokens, reason = int(usage.get("completion_tokens") or 0), choice["finish_reason"]
        reason = reason and reason.lower()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise BadReplyError("a reply that is empty, cut short or not a completion") from None
    if choice.get("error"):
        raise BadReplyError(f"an error with status 200: {message_of(choice['error'])}")
    if message.get("refusal"):
        raise BadReplyError(f"a refusal: {message['refusal']}", may_pass=False)
    if reason in _WITHHELD:
        raise BadReplyError(f"no answer, for the reason {reason}", may_pass=False)
    if reason in _UNFINISHED:
        raise BadReplyError("a completion that it had not finished")
    if message.get("content") is None and not (reason in _RAN_OUT and (thought or hidden)):
        raise NoContentError("a reply whose content is null")
    return completion_of(text, stop, reason in _RAN_OUT, tokens, thought, hidden)


def _texts(content: Any) -> tuple[str, str]:
    """The answer and the thinking in a string, or in a list of parts."""
    if content is None or isinstance(content, str):
        # JSON can hold half of a surrogate pair, and no file can.
        return (content or "").encode(errors="replace").decode(), ""
    text = thought = ""
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            text += _texts(part)[0]
        elif part.get("type") in ("thinking", "reasoning"):
            thought += _texts(part.get(part["type"]) or part.get("text"))[0]
        else:
            text += _texts(part["text"])[0]
    return text, thought
