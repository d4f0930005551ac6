"""Which of a server's failures may pass, how long to wait for that, and what to say of the rest."""

import math
import random
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import openai

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference.replies import BadReplyError, message_of
from pelican_lib.inference.server_settings import ServerSettings


def may_pass(error: Exception) -> bool:
    """Whether another try is worth making."""
    if isinstance(error, openai.APIStatusError):
        return error.status_code in (408, 409, 429) or error.status_code >= 500
    return not isinstance(error, BadReplyError) or error.may_pass


def seconds_to_wait(error: Exception, tries: int, first: float) -> float:
    """What ``Retry-After`` asks for, in seconds or as a date; or else twice the last wait."""
    asked = math.nan
    if isinstance(error, openai.APIStatusError):
        asked = _seconds(error.response.headers.get("retry-after", ""))
    if math.isnan(asked):
        return first * 2 ** (tries - 1) * random.uniform(0.75, 1.25)
    return max(asked, 0)


def explain(error: Exception, tries: int, settings: ServerSettings, key: str) -> PelicanError:
    """The error for the user. The key is taken out of whatever the server said."""

    def quoted(said: object) -> str:
        words = " ".join((str(said).replace(key, "[key]") if key else str(said)).split())
        return "".join(filter(str.isprintable, words[:300])).rstrip(".")

    server = f"The server at {settings.server}"
    after = f" ({tries} tries; finished completions are kept)" if tries > 1 else ""
    if isinstance(error, openai.APITimeoutError):
        return PelicanError(f"{server} took over {settings.timeout:g} s to reply{after}.")
    if isinstance(error, openai.APIConnectionError):
        return UnavailableError(f"{server} can't be reached, or broke off its reply{after}.")
    if not isinstance(error, openai.APIStatusError):
        return PelicanError(f"{server} sent {quoted(error)}{after}.")
    said, advice = quoted(message_of(error.body or error)), ""
    if error.status_code in (401, 403):
        advice = f" The key is read from {settings.key_variable}."
    elif error.status_code == 404:
        advice = " Check the settings 'server' and 'endpoint', and the model's name."
    elif any(name in said for name in ("temperature", "top_p", "seed", "stop")):
        advice = " The setting 'omit' leaves sampling settings out."
    return PelicanError(f"{server} answered {error.status_code}{after}: {said}.{advice}")


def _seconds(header: str) -> float:
    try:
        return float(header)
    except ValueError:
        try:
            when = parsedate_to_datetime(header)
        except ValueError:
            return math.nan
    return (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
