"""A model behind an OpenAI-compatible server. This module needs no torch."""

import importlib
import os
import sys
import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

import openai

from pelican_lib import thinking
from pelican_lib.errors import PelicanError
from pelican_lib.inference import ollama, replies, retrying
from pelican_lib.inference.interface import Completion, Request, check_request
from pelican_lib.inference.replies import BadReplyError, NoContentError
from pelican_lib.inference.server_settings import ServerSettings
from pelican_lib.inference.store import Store
from pelican_lib.progress import progress
from pelican_lib.storage import digest

FIRST_WAIT, LONGEST_WAIT = 0.5, 60.0  # seconds between tries
MOST_STOPS = 4  # OpenAI's limit; we apply them all to the reply in any case
READING = 2  # in the cache's name: raise it when the same reply would be read otherwise

Body = dict[str, Any]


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
        # What the replies have taught us about this server and its model.
        self._limit_name, self._is_ollama, self._thinks = "max_tokens", False, False
        # Our own retries cover bad replies too, which the client's don't.
        self._client = openai.OpenAI(
            base_url=settings.server,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=0,
        )
        if not str(urlsplit(settings.server).hostname).endswith(".openai.com"):
            # The client has filled these from OPENAI_* variables, which are meant for OpenAI.
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        identity = {"model": name, "served": revision or settings.server, "reading": READING}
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
        keys, bodies = self._requests(Request(prompts, max_new_tokens, stop), temperature, seed)
        results = {key: Completion(**kept) for key, kept in self._store.find(keys).items()}
        missing = {key: body for key, body in zip(keys, bodies, strict=True) if key not in results}
        self._afford(len(missing))
        self.requests += len(missing)
        failed, errors = threading.Event(), []

        def complete(key: str) -> None:
            try:
                if completion := self._ask(missing[key], max_new_tokens, stop, failed):
                    self._store.keep({key: asdict(completion)})
                    results[key] = completion
            except Exception as error:
                errors.append(error)
                failed.set()

        # After a failure, the requests in flight end and are kept. Ctrl-C waits for none of them.
        with ThreadPool(self.settings.concurrency) as pool:
            try:
                for _ in progress(
                    pool.imap_unordered(complete, missing), "Asking", total=len(missing)
                ):
                    pass
            finally:
                failed.set()
        if errors:
            raise errors[0]
        return [results[key] for key in keys]

    def check_affordable(self, requests: Iterable[Request]) -> None:
        """Refuse a run of greedy requests that ``max_requests`` would end, before any is paid."""
        keys = {key for request in requests for key in self._requests(request, 0.0, 0)[0]}
        self._afford(len(keys - self._store.find(list(keys)).keys()))

    def _afford(self, count: int) -> None:
        if self.requests + count > self.settings.max_requests:
            raise PelicanError(
                f"This would make {self.requests + count} requests, and 'max_requests' is "
                f"{self.settings.max_requests}. Raise it, or ask for fewer problems."
            )

    def _requests(
        self, request: Request, temperature: float, seed: int
    ) -> tuple[list[str], list[Body]]:
        """Each prompt's key in the cache, and its body."""
        bodies = [self._body(prompt, request.stop, temperature, seed) for prompt in request.prompts]
        limits = [request.max_new_tokens, self.settings.reasoning_budget]
        return [digest(body, limits, sorted(request.stop)) for body in bodies], bodies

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
        self, body: Body, limit: int, stop: Sequence[str], failed: threading.Event
    ) -> Completion | None:
        """Try until there is a completion, or another request has ``failed`` for good.

        Servers look for stop strings inside the thinking too. So if a reply is blank or shows
        thinking, we ask again without them, and with room to think.
        """
        tries, budget = 0, self.settings.reasoning_budget
        while not failed.is_set():
            limit_name, thinks = self._limit_name, self._thinks
            if thinks or budget:
                body = _without_stops(body)
            room = budget or thinks * thinking.ROOM
            try:
                found = replies.read(self._post(body, limit_name, limit + room), stop)
            except (openai.APIStatusError, openai.APIConnectionError, BadReplyError) as error:
                if limit_name == "max_tokens" and "max_completion_tokens" in str(error):
                    self._limit_name = "max_completion_tokens"  # reasoning models insist on it
                elif isinstance(error, NoContentError) and "stop" in body:
                    body = _without_stops(body)
                elif (tries := tries + 1) > self.settings.retries or not retrying.may_pass(error):
                    # The cause may quote the key.
                    raise retrying.explain(error, tries, self.settings, self._key) from None
                else:
                    wait = retrying.seconds_to_wait(error, tries, FIRST_WAIT)
                    failed.wait(min(wait, LONGEST_WAIT))
                continue
            if found.reasoning_tokens:
                self._thinks = True
            blank = not found.text.strip()
            cramped = found.reasoning_tokens and not room and found.finish == "length"
            if not cramped and not (blank and "stop" in body):
                return found
            body = _without_stops(body)
        return None

    def _post(self, body: Body, limit_name: str, limit: int) -> dict[str, Any]:
        body = {"model": self.name} | body
        if not self._is_ollama:
            path = "/chat/completions" if self.settings.endpoint == "chat" else "/completions"
            content = self._client.post(path, body=body | {limit_name: limit}, cast_to=str)
            if not ollama.recognises(reply := replies.parse(content)):
                return reply
            self._is_ollama = True
        address, body = ollama.request(self.settings.server, body, limit)
        try:
            content = self._client.post(address, body=body, cast_to=str)
        except openai.NotFoundError:
            raise BadReplyError(
                "Ollama's mark. Its /v1 applies the chat template and cuts long prompts silently, "
                f"and its own API is not at {address}",
                may_pass=False,
            ) from None
        return ollama.as_openai(replies.parse(content))


def _without_stops(body: Body) -> Body:
    return {name: value for name, value in body.items() if name != "stop"}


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
