"""Ask Ollama through its own API.

Its OpenAI endpoints put a plain prompt into the chat template, and cut a prompt to the default
window without a word. Neither can be turned off there.
"""

from typing import Any

LEAST_WINDOW = 4096


def recognises(reply: dict[str, Any]) -> bool:
    """Whether a reply of OpenAI's form came from Ollama."""
    return reply.get("system_fingerprint") == "fp_ollama"


def request(server: str, body: dict[str, Any], limit: int) -> tuple[str, dict[str, Any]]:
    """The address and the body that ask for the same as an OpenAI ``body`` does."""
    chat = "messages" in body
    text = " ".join(message["content"] for message in body["messages"]) if chat else body["prompt"]
    # A token has at least a byte. Powers of two keep Ollama from reloading the model each time.
    window = max(1 << (len(text.encode()) + limit).bit_length(), LEAST_WINDOW)
    options: dict[str, Any] = {
        key: body[key] for key in ("temperature", "top_p", "seed", "stop") if key in body
    }
    options |= {"num_predict": limit, "num_ctx": window}
    options |= {"repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}
    asked = {"messages": body["messages"]} if chat else {"prompt": text, "raw": True}
    exact = {"stream": False, "truncate": False, "shift": False}
    address = f"{server.removesuffix('/v1')}/api/{'chat' if chat else 'generate'}"
    return address, {"model": body["model"], "options": options} | asked | exact


def as_openai(reply: dict[str, Any]) -> dict[str, Any]:
    """A reply of Ollama's own form, in OpenAI's."""
    said = reply["message"] if isinstance(reply.get("message"), dict) else reply
    message = {
        "content": said.get("content", said.get("response")),
        "reasoning": said.get("thinking"),
    }
    return {
        "model": reply.get("model"),
        "choices": [{"message": message, "finish_reason": reply.get("done_reason")}],
        "usage": {"completion_tokens": reply.get("eval_count")},
    }
