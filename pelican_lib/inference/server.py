"""A model behind an OpenAI-compatible server. This module needs no torch."""

import importlib
import os
import sys
import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from pelican_lib import thinking
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest
from pelican_lib.inference import ollama, refusals, replies
from pelican_lib.inference.interface import Completion, Request, check_request
from pelican_lib.inference.replies import BadReplyError, NoContentError
from pelican_lib.inference.served import Served
from pelican_lib.inference.server_settings import ServerSettings
from pelican_lib.inference.store import Store
from pelican_lib.progress import progress

FIRST_WAIT, LONGEST_WAIT = 0.5, 8.0  # seconds before a reply without a completion is asked again
MOST_STOPS = 4  # OpenAI's limit; we apply them all to the reply in any case
READING = 3  # in the cache's name: raise it when the same reply would be read otherwise

Body = dict[str, Any]


class _Question(NamedTuple):
    body: Body
    limit: int
    stop: Sequence[str]


class ServerModel:
    """A model behind an OpenAI-compatible server. Finished completions are kept on disk.

    One is reused only if the server says that the model which wrote it is still the one that it
    serves.

    Args:
        name: The server's name for the model.
        settings: Where the server is, and how to ask it.
        system: The chat endpoint's system message.
        revision: Your own word that the model is the same. It stands for the address too, since a
            local server's port changes.
        cache: Whether to keep and reuse completions.

    Example:
        ``address`` is your server's, such as ``"http://localhost:8080/v1"``.

        >>> from pelican_lib.inference.server import ServerModel
        >>> from pelican_lib.inference.server_settings import ServerSettings
        >>> model = ServerModel("my-model", ServerSettings(server=address))
        >>> completions = model.generate(["1, 2, 3,", "a, b, c,"], max_new_tokens=8)
        >>> len(completions), model.reused
        (2, 0)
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
        self._dialect, self._is_ollama, self._thinks = refusals.Dialect(), False, False
        self._client = openai.OpenAI(
            base_url=settings.server,
            api_key=self._key or "none",
            timeout=settings.timeout,
            max_retries=settings.retries,
        )
        if not str(urlsplit(settings.server).hostname).endswith(".openai.com"):
            # The client has filled these from OPENAI_* variables, which are meant for OpenAI.
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        identity = {"model": name, "served": revision or settings.server, "reading": READING}
        self._store = Store(identity if cache else None)
        self._served = Served(self._client, name)
        self._asked: set[str] = set()
        self._reused: set[str] = set()

    @property
    def served(self) -> dict[str, Any]:
        """What the server has said of its model so far."""
        return dict(self._served.said)

    @property
    def reused(self) -> int:
        """How many of the completions so far were kept from an earlier run."""
        return len(self._reused)

    def account(self) -> str:
        """A sentence on who answered, and how much was reused."""
        counts = f"{self.requests:,} replies are new, and {self.reused:,} were reused"
        if not (self.revision or self._served.is_known):
            return f"The server doesn't say which model it serves, so none is kept: {counts}."
        return f"The server's model is {self.revision or self._served.name!r}: {counts}."

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_new_tokens: int,
        stop: Sequence[str] = (),
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[Completion]:
        """Complete each prompt. A failure ends the call, and what had finished is kept.

        Args:
            prompts: The texts.
            max_new_tokens: The most tokens in an answer. A model that thinks gets more for that.
            stop: A completion ends before the first of these strings.
            temperature: 0 decodes greedily, and more samples.
            seed: It is sent to the server, for sampling.

        Returns:
            A ``Completion`` for each prompt, in order.
        """
        check_request(prompts, max_new_tokens, stop)
        asked = self._questions(Request(prompts, max_new_tokens, stop), temperature, seed)
        questions = dict(asked)
        results = self._recall(questions)
        self._reused |= results.keys() - self._asked
        results |= self._complete({k: each for k, each in questions.items() if k not in results})
        return [results[key] for key, _ in asked]

    def check_affordable(self, requests: Iterable[Request]) -> None:
        """Refuse a run of greedy requests that ``max_requests`` would end, before it starts."""
        self._recall(dict(pair for each in requests for pair in self._questions(each, 0.0, 0)))

    def _recall(self, questions: dict[str, _Question]) -> dict[str, Completion]:
        """The kept completions of the model that is served now, if we can afford the others."""
        kept = self._store.find(list(questions))
        self._afford(len(questions) - len(kept))
        if not self.revision:
            self._served.read_list(dated=self._is_ollama)
            if kept and not self._served.has_replied:
                self._hear_one_reply(questions, kept)
                kept = self._store.find(list(questions))
            kept = {key: each for key, each in kept.items() if each["served"] == self.served}
            self._afford(len(questions) - len(kept))
        return {key: Completion(**each["completion"]) for key, each in kept.items()}

    def _hear_one_reply(self, questions: dict[str, _Question], kept: dict[str, Any]) -> None:
        """Only a reply says what an alias stands for. If no prompt is new, one is asked again."""
        if new := [key for key in questions if key not in kept]:
            self._complete({new[0]: questions[new[0]]})
        else:
            self._ask(next(iter(questions.values())), threading.Event())

    def _complete(self, questions: dict[str, _Question]) -> dict[str, Completion]:
        self.requests += len(questions)
        self._asked |= questions.keys()
        results: dict[str, Completion] = {}
        failed, errors = threading.Event(), []

        def complete(key: str) -> None:
            try:
                if completion := self._ask(questions[key], failed):
                    if self.revision or self._served.is_known:
                        kept = {"completion": asdict(completion), "served": self.served}
                        self._store.keep({key: kept})
                    results[key] = completion
            except Exception as error:
                errors.append(error)
                failed.set()

        # After a failure, the requests in flight end and are kept. Ctrl-C waits for none of them.
        with ThreadPool(self.settings.concurrency) as pool:
            try:
                for _ in progress(
                    pool.imap_unordered(complete, questions), "Asking", total=len(questions)
                ):
                    pass
            finally:
                failed.set()
        if errors:
            raise errors[0]
        return results

    def _afford(self, count: int) -> None:
        if self.requests + count > self.settings.max_requests:
            raise PelicanError(
                f"This would make {self.requests + count} requests, and 'max_requests' is "
                f"{self.settings.max_requests}. Raise it, or ask for fewer problems."
            )

    def _questions(
        self, request: Request, temperature: float, seed: int
    ) -> list[tuple[str, _Question]]:
        """Each prompt's key in the cache, and what to ask."""
        prompts, limit, stop = request
        bodies = [self._body(prompt, stop, temperature, seed) for prompt in prompts]
        limits = [limit, self.settings.reasoning_budget]
        return [(digest(b, limits, sorted(stop)), _Question(b, limit, stop)) for b in bodies]

    def _body(
        self, prompt: str, stop: Sequence[str], temperature: float, seed: int
    ) -> dict[str, Any]:
        # Servers' defaults differ, so we say what we want unless the user has turned it off.
        sampling = {"temperature": temperature, "top_p": 1, "seed": seed}
        body: dict[str, Any] = sampling | ({"stop": list(stop[:MOST_STOPS])} if stop else {})
        body = {name: value for name, value in body.items() if name not in self.settings.omit}
        if "penalty" not in self.settings.omit:
            body |= refusals.NO_PENALTY
        if self.settings.endpoint == "completions":
            return body | {"prompt": prompt}
        system = [{"role": "system", "content": self.system}] if self.system else []
        return body | {"messages": [*system, {"role": "user", "content": prompt}]}

    def _ask(self, question: _Question, failed: threading.Event) -> Completion | None:
        """Ask until there is a completion, or another request has ``failed`` for good.

        Servers look for stop strings inside the thinking too. So if a reply is blank or shows
        thinking, we ask again without them, and with room to think.
        """
        body, limit, stop = question
        bad_replies, budget = 0, self.settings.reasoning_budget
        while not failed.is_set():
            room = budget or self._thinks * thinking.ROOM
            if room:
                body = _without_stops(body)
            try:
                found = self._completion(body, limit + room, stop)
            except (openai.APIStatusError, openai.APIConnectionError) as error:
                # The client has done its retries. The cause may quote the key.
                raise refusals.explain(error, self.settings, self._key) from None
            except BadReplyError as error:  # the client takes any status 200 for a success
                if isinstance(error, NoContentError) and "stop" in body:
                    body = _without_stops(body)
                elif error.may_pass and bad_replies < self.settings.retries:
                    failed.wait(min(FIRST_WAIT * 2**bad_replies, LONGEST_WAIT))
                    bad_replies += 1
                else:
                    raise refusals.explain(error, self.settings, self._key) from None
                continue
            if found.reasoning_tokens:
                self._thinks = True
            blank = not found.text.strip()
            cramped = found.reasoning_tokens and not room and found.finish == "length"
            if not cramped and not (blank and "stop" in body):
                return found
            body = _without_stops(body)
        return None

    def _completion(self, body: Body, limit: int, stop: Sequence[str]) -> Completion:
        """A refusal may suggest another dialect. That is kept only once it has worked."""
        dialect = self._dialect
        while True:
            try:
                reply = self._post({"model": self.name} | body, dialect, limit)
                break
            except openai.APIStatusError as error:
                if refusals.ran_out_thinking(error):
                    return Completion("", "length", limit, reasoning_tokens=limit)
                if (other := dialect.after(error, body)) == dialect:
                    raise
                dialect = other
        found = replies.read(reply, stop)
        self._dialect = dialect
        self._served.read_reply(reply)
        return found

    def _post(self, body: Body, dialect: refusals.Dialect, limit: int) -> dict[str, Any]:
        if not self._is_ollama:
            path = "/chat/completions" if self.settings.endpoint == "chat" else "/completions"
            content = self._client.post(path, body=dialect.phrase(body, limit), cast_to=str)
            if not ollama.recognises(reply := replies.parse(content)):
                return reply
            self._served.read_list(dated=True)  # its names are tags, which move to new weights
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
