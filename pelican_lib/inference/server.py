"""A model behind an OpenAI-compatible server. This module needs no torch."""

import importlib
import json
import os
import random
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from typing import Any

import openai

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference.interface import Completion, before_stop, check_request
from pelican_lib.inference.server_settings import ServerSettings
from pelican_lib.inference.store import Store
from pelican_lib.progress import progress
from pelican_lib.storage import digest

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds between tries
MOST_STOPS = 4  # OpenAI's limit; we apply them all to the reply in any case


class _BadReplyError(Exception):
    """A reply that came with status 200 but holds no completion."""


class ServerModel:
    """The model ``name`` at ``settings.server``. Finished completions are kept on disk.

    A server doesn't say when the weights behind a name change: tell the cache with ``revision``,
    which then stands for the address too, since a local server's port changes.
    ``system`` is the chat endpoint's system message.
    """

    def __init__(
        self,
        name: str,
        settings: ServerSettings,
        *,
        system: str = "",
        revision: str = "",
        cache: bool = True,
    ) -> None:
        if not settings.server:
            raise PelicanError("The setting 'server' needs an address. There is no default.")
        self.name, self.settings, self.system, self.revision = name, settings, system, revision
        self.requests = 0
        self._key = _find_key(settings.key_variable)
        self._limit_name = "max_tokens"
        # Our own retries cover bad replies too, which the client's don't.
        self._client = openai.OpenAI(
            base_url=settings.server,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=0,
        )
        identity = {"model": name, "served": revision or settings.server}
        self._store = Store(identity if cache else None)

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_new_tokens: int,
        stop: Sequence[str] = (),
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[Completion]:
        """Complete each prompt. A failure ends the call, and what had finished is kept."""
        check_request(prompts, max_new_tokens, stop)
        limit = max_new_tokens + self.settings.reasoning_budget
        bodies = [self._body(prompt, stop, temperature, seed) for prompt in prompts]
        keys = [digest(body, limit, sorted(stop)) for body in bodies]
        results = {key: Completion(**kept) for key, kept in self._store.find(keys).items()}
        missing = {key: body for key, body in zip(keys, bodies, strict=True) if key not in results}
        if self.requests + len(missing) > self.settings.max_requests:
            raise PelicanError(
                f"This would make {self.requests + len(missing)} requests, and 'max_requests' is "
                f"{self.settings.max_requests}. Raise it, or ask for fewer problems."
            )
        self.requests += len(missing)
        failed = threading.Event()

        def complete(key: str) -> None:
            try:
                if completion := self._ask(missing[key], limit, stop, failed):
                    self._store.keep({key: asdict(completion)})
                    results[key] = completion
            except BaseException:
                failed.set()
                raise

        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                futures = [pool.submit(complete, key) for key in missing]
                for future in progress(as_completed(futures), "Asking", total=len(futures)):
                    future.result()
            finally:
                failed.set()  # after an interruption, only the requests in flight go on
        return [results[key] for key in keys]

    def _body(
        self, prompt: str, stop: Sequence[str], temperature: float, seed: int
    ) -> dict[str, Any]:
        # Servers' defaults differ, so we say what we want unless the user has turned it off.
        sampling = {"temperature": temperature, "top_p": 1, "seed": seed}
        body: dict[str, Any] = sampling | ({"stop": list(stop[:MOST_STOPS])} if stop else {})
        body = {name: value for name, value in body.items() if name not in self.settings.omit}
        if self.settings.endpoint == "completions":
            return body | {"prompt": prompt}
        system = [{"role": "system", "content": self.system}] if self.system else []
        return body | {"messages": [*system, {"role": "user", "content": prompt}]}

    def _ask(
        self, body: dict[str, Any], limit: int, stop: Sequence[str], failed: threading.Event
    ) -> Completion | None:
        """Try until there is a completion, or another request has ``failed`` for good."""
        tries = 0
        while not failed.is_set():
            limit_name = self._limit_name
            try:
                return _read_reply(self._post(body | {limit_name: limit}), stop)
            except (openai.APIStatusError, openai.APIConnectionError, _BadReplyError) as error:
                if limit_name == "max_tokens" and "max_completion_tokens" in str(error):
                    self._limit_name = "max_completion_tokens"  # reasoning models insist on it
                    continue
                tries += 1
                if tries > self.settings.retries or not _may_pass(error):
                    raise self._explain(error, tries) from None  # the cause may quote the key
                failed.wait(_seconds_to_wait(error, tries))
        return None

    def _post(self, body: dict[str, Any]) -> str:
        path = "/chat/completions" if self.settings.endpoint == "chat" else "/completions"
        return self._client.post(path, body={"model": self.name} | body, cast_to=str)

    def _explain(self, error: Exception, tries: int) -> PelicanError:
        server = f"The server at {self.settings.server}"
        after = f" ({tries} tries; finished completions are kept)" if tries > 1 else ""
        if isinstance(error, openai.APITimeoutError):
            return PelicanError(f"{server} took over {self.settings.timeout:g} s to reply{after}.")
        if isinstance(error, openai.APIConnectionError):
            return UnavailableError(f"{server} can't be reached, or broke off its reply{after}.")
        if not isinstance(error, openai.APIStatusError):
            return PelicanError(f"{server} sent {error}{after}.")
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error)
        said = " ".join((said.replace(self._key, "[key]") if self._key else said).split())[:300]
        advice = ""
        if error.status_code in (401, 403):
            advice = f" The key is read from {self.settings.key_variable}."
        elif error.status_code == 404:
            advice = " Check the settings 'server' and 'endpoint', and the model's name."
        elif any(name in said for name in ("temperature", "top_p", "seed", "stop")):
            advice = " The setting 'omit' leaves sampling settings out."
        return PelicanError(
            f"{server} answered {error.status_code}{after}: {said.rstrip('.')}.{advice}"
        )


def _read_reply(content: str, stop: Sequence[str]) -> Completion:
    try:
        reply = json.loads(content)
        choice = reply["choices"][0]
        whole = (choice["message"]["content"] if "message" in choice else choice["text"]) or ""
        text = before_stop(whole, stop)
        usage = reply.get("usage") or {}
        hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
        counts = int(usage.get("completion_tokens") or 0), int(hidden)
        reason = choice["finish_reason"]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _BadReplyError("a reply that is empty, cut short or not a completion") from None
    if reason in (None, "error", "abort"):
        raise _BadReplyError("a completion that it had not finished")
    return Completion(text, "length" if reason == "length" and text == whole else "stop", *counts)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, openai.APIStatusError):
        return error.status_code in (408, 409, 429) or error.status_code >= 500
    return True


def _seconds_to_wait(error: Exception, tries: int) -> float:
    asked = ""
    if isinstance(error, openai.APIStatusError):
        asked = error.response.headers.get("retry-after", "")
    backed_off = FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1.25)
    return min(float(asked) if asked.isdecimal() else backed_off, LONGEST_WAIT)


def _find_key(name: str) -> str:
    """From the environment, or else from Colab's secrets. A local server needs none."""
    key = os.environ.get(name, "")
    if not key and "google.colab" in sys.modules:
        secrets = importlib.import_module("google.colab.userdata")
        try:
            key = secrets.get(name)
        except (secrets.SecretNotFoundError, secrets.NotebookAccessError, secrets.TimeoutException):
            key = ""
    if not (key.strip().isascii() and key.strip().isprintable()):
        raise PelicanError(f"The key in {name} has characters that no key has.")
    return key.strip()
