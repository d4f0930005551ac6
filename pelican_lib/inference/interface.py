"""What every backend offers. This module can be read without torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from pelican_lib import thinking
from pelican_lib.errors import PelicanError


@dataclass(frozen=True)
class Completion:
    """What a model wrote after a prompt.

    Attributes:
        text: The answer, up to but without the stop string.
        finish: ``length`` if it ran out of tokens, or else ``stop``.
        tokens: The count of all that it wrote.
        reasoning_tokens: Those among them that it spent on thinking.
        thinking: What it thought, which is never in ``text``.

    Example:
        >>> from pelican_lib.inference.local import LocalModel
        >>> model = LocalModel.load("HuggingFaceTB/SmolLM2-135M-Instruct")
        >>> [completion] = model.generate(["1, 2, 3,"], max_new_tokens=3)
        >>> completion.text, completion.finish, completion.tokens
        (' 4,', 'length', 3)
    """

    text: str
    finish: Literal["stop", "length"]
    tokens: int
    reasoning_tokens: int = 0
    thinking: str = ""


class Request(NamedTuple):
    """The arguments of one call of ``generate``."""

    prompts: Sequence[str]
    max_new_tokens: int
    stop: Sequence[str]


class Generator(Protocol):
    """A model that completes prompts."""

    def generate(
        self, prompts: Sequence[str], *, max_new_tokens: int, stop: Sequence[str] = ()
    ) -> list[Completion]:
        """One completion for each prompt, in order. Each ends at its first stop string."""
        ...


def check_request(prompts: Sequence[str], max_new_tokens: int, stop: Sequence[str]) -> None:
    """Refuse what no backend could answer."""
    if isinstance(prompts, str) or isinstance(stop, str):
        raise PelicanError("Prompts and stop strings each come in a list, even if there is one.")
    if max_new_tokens < 1:
        raise PelicanError(f"max_new_tokens must be at least 1, not {max_new_tokens}.")
    if "" in stop:
        raise PelicanError("A stop string can't be empty.")


def completion_of(
    written: str,
    stop: Sequence[str],
    ran_out: bool,
    tokens: int,
    thought_apart: str = "",
    reasoning_tokens: int = 0,
) -> Completion:
    """The answer in what a model wrote. Stop strings count only outside its thinking.

    Most servers don't count the tokens of thinking, and then we go by its share of the characters.
    """
    parts = thinking.split(written)
    thought = "\n".join(filter(None, (thought_apart.strip(), parts.thinking)))
    whole = parts.answer.lstrip() if thought_apart else parts.answer
    text = before_stop(whole, stop)
    if thought and not reasoning_tokens:
        share = len(thought) / (len(thought) + len(whole))
        reasoning_tokens = max(1, round(tokens * share if tokens else len(thought) / 4))
    cut_off = text == whole and (ran_out or parts.unfinished)
    return Completion(text, "length" if cut_off else "stop", tokens, reasoning_tokens, thought)


def before_stop(text: str, stop: Sequence[str]) -> str:
    """``text`` up to the earliest stop string in it."""
    return text[: min((text.index(s) for s in stop if s in text), default=len(text))]
