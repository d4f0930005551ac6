"""The settings of an OpenAI-compatible server. They can be read without its client."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from pelican_lib.errors import PelicanError
from pelican_lib.settings import Checked


class ServerSettings(Checked):
    """Where a server is and how to ask it. The key is not among them, so no record holds it.

    Args:
        **values: Any of the :doc:`settings of a server </book/reference/inference>`.

    Example:
        >>> from pelican_lib.inference.server_settings import ServerSettings
        >>> ServerSettings(server="http://localhost:8080/v1", omit="top_p,stop").omit
        ('top_p', 'stop')
    """

    server: str = Field(
        "", description="An OpenAI-compatible base address, usually ending in `/v1`. Empty: none."
    )
    endpoint: Literal["completions", "chat"] = Field(
        "completions", description="`chat` sends each prompt as one user message."
    )
    omit: tuple[Literal["temperature", "top_p", "seed", "stop", "penalty"], ...] = Field(
        (), description="Settings to leave out of requests, for models that refuse them."
    )
    reasoning_budget: int = Field(
        0,
        ge=0,
        le=10**6,
        description="Tokens added to each limit for thinking. With 0, a model that is seen to "
        "think gets 4,096.",
    )
    key_variable: str = Field(
        "PELICAN_API_KEY",
        description="The name of the environment variable or Colab secret that holds the key.",
    )
    max_requests: int = Field(
        2000, ge=0, description="The most prompts to send. Cached ones and retries don't count."
    )
    concurrency: int = Field(4, ge=1, le=256, description="Requests in flight at once.")
    timeout: float = Field(600, gt=0, description="Seconds to wait for one reply.")
    retries: int = Field(5, ge=0, le=20, description="Further tries after a passing failure.")

    @field_validator("server")
    @classmethod
    def _is_plain_address(cls, value: str) -> str:
        parts = urlsplit(value.strip())
        if parts.username or parts.password or parts.query:
            # Not a ValueError, whose message would repeat the value.
            raise PelicanError(
                "The setting 'server' is recorded, so it can't hold a password or a query. "
                "Put the key in the variable that 'key_variable' names."
            )
        if value and not (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            raise ValueError("it must start with http:// or https:// and name a host")
        return value.strip().rstrip("/")

    @field_validator("key_variable")
    @classmethod
    def _is_name(cls, value: str) -> str:
        if not (value.isidentifier() and value.isupper()):
            raise PelicanError(
                "The setting 'key_variable' is a name in capitals, such as OPENAI_API_KEY, "
                "not the key itself."
            )
        return value
