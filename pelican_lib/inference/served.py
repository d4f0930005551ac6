"""Which model a server is serving, in the server's own words.

The name that a user asks for doesn't settle it. llama.cpp answers to any name, vLLM can serve any
weights under one, and a hosted alias moves on to newer models.
"""

import json
from typing import Any

import openai

from pelican_lib.errors import PelicanError

_LISTED = (
    "id",
    "root",
    "meta",
)  # vLLM's `root` is the weights' path, llama.cpp's `meta` their size


class Served:
    """All that a server has ``said`` of the model ``name``, in its list and in its replies."""

    def __init__(self, client: openai.OpenAI, name: str) -> None:
        self._client, self._name = client, name
        self.said: dict[str, Any] = {}

    @property
    def has_replied(self) -> bool:
        """Whether we know what a reply calls the model."""
        return "replies_as" in self.said

    @property
    def is_known(self) -> bool:
        """A reply that only repeats the name that we sent says nothing."""
        return "id" in self.said or self.said.get("replies_as", "") not in ("", self._name)

    @property
    def name(self) -> str:
        """The server's most telling name for the model: one that we didn't send, if it has any."""
        names = (self.said.get(key) for key in ("root", "replies_as", "id"))
        return next((str(name) for name in names if name and name != self._name), self._name)

    def read_list(self, dated: bool) -> None:
        """Look the model up at ``/models``, if the server has such a list.

        ``dated`` says that its ``created`` is when the model was made. Many give the time of day.
        """
        try:
            once = self._client.with_options(max_retries=0)
            entries = json.loads(once.get("/models", cast_to=str))["data"]
            ids = (self._name, f"{self._name}:latest", f"models/{self._name}")
            # A server with one model serves it under any name, or else refuses the request.
            [entry] = [each for each in entries if each["id"] in ids][:1] or entries
            wanted = (*_LISTED, "created") if dated else _LISTED
            listed = {key: entry[key] for key in wanted if entry.get(key)}
        except (openai.APIError, ValueError, LookupError, TypeError):
            return
        self._note(listed)

    def read_reply(self, reply: dict[str, Any]) -> None:
        """Note what a reply calls the model."""
        self._note({"replies_as": str(reply.get("model") or "")})

    def _note(self, said: dict[str, Any]) -> None:
        for key, now in said.items():
            if (before := self.said.setdefault(key, now)) != now:
                raise PelicanError(
                    f"The server's model changed from {before!r:.200} to {now!r:.200} while we "
                    "were asking it. Start again, so that no result mixes the two."
                )
