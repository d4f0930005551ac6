"""What a server's refusal means: ask in other words, make room to think, or tell the user."""

from dataclasses import dataclass, replace
from typing import Any, Self

import openai

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference.replies import message_of
from pelican_lib.inference.server_settings import ServerSettings

# vLLM's name and llama.cpp's. Left out, the penalty is whatever the model's files recommend.
NO_PENALTY = {"repetition_penalty": 1, "repeat_penalty": 1}


@dataclass(frozen=True)
class Dialect:
    """A server's name for the limit on tokens, and the penalties that it doesn't know."""

    limit_name: str = "max_tokens"
    unknown: frozenset[str] = frozenset()

    def phrase(self, body: dict[str, Any], limit: int) -> dict[str, Any]:
        """A request as this server takes it."""
        known = {name: value for name, value in body.items() if name not in self.unknown}
        return known | {self.limit_name: limit}

    def after(self, error: openai.APIStatusError, body: dict[str, Any]) -> Self:
        """The dialect to try next. It is this one if the refusal suggests no other."""
        if error.status_code not in (400, 422):
            return self
        # Only chat has this name. `/completions` would ignore it, and stop at 16 tokens.
        renamed = replace(self, limit_name="max_completion_tokens")
        if "messages" in body and renamed != self and renamed.limit_name in str(error):
            return renamed
        named = {name for name in NO_PENALTY if name in body and name in str(error)}
        return replace(self, unknown=self.unknown | named)


def ran_out_thinking(error: openai.APIStatusError) -> bool:
    """Whether this is how OpenAI says that thinking used up the limit on tokens."""
    return error.status_code == 400 and "model output limit was reached" in str(error)


def explain(error: Exception, settings: ServerSettings, key: str) -> PelicanError:
    """The error for the user. The key is taken out of whatever the server said."""

    def quoted(said: object) -> str:
        words = " ".join((str(said).replace(key, "[key]") if key else str(said)).split())
        return "".join(filter(str.isprintable, words[:300])).rstrip(".")

    server = f"The server at {settings.server}"
    if isinstance(error, openai.APITimeoutError):
        return PelicanError(f"{server} took over {settings.timeout:g} s to reply.")
    if isinstance(error, openai.APIConnectionError):
        return UnavailableError(f"{server} can't be reached, or broke off its reply.")
    if not isinstance(error, openai.APIStatusError):
        return PelicanError(f"{server} sent {quoted(error)}.")
    said, advice = quoted(message_of(error.body or error)), ""
    if error.status_code in (401, 403):
        advice = f" The key is read from {settings.key_variable}."
    elif error.status_code == 404:
        advice = " Check the settings 'server' and 'endpoint', and the model's name."
    elif any(name in said for name in ("temperature", "top_p", "seed", "stop")):
        advice = " The setting 'omit' leaves sampling settings out."
    elif error.status_code in (400, 422) and "penalty" not in settings.omit:
        advice = " If it refuses every field that it doesn't know, add 'penalty' to 'omit'."
    return PelicanError(f"{server} answered {error.status_code}: {said}.{advice}")
