"""The server backend against a mock on this machine that fails in every way we can think of."""

import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from pelican_lib import thinking
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import runs_root
from pelican_lib.inference.interface import Completion
from pelican_lib.inference.server import ServerModel
from pelican_lib.inference.server_settings import ServerSettings


def model(mock, name="m", system="", revision="", **settings):
    settings = ServerSettings(**{"server": mock.address, "concurrency": 1} | settings)
    return ServerModel(name, settings, system=system, revision=revision)


def texts(backend, prompts, **options):
    return [c.text for c in backend.generate(prompts, **{"max_new_tokens": 9} | options)]


def error(status, message="no"):
    return status, {"error": {"message": message}}


def test_sampling_is_explicit_and_stop_strings_are_applied_here_too(mock):
    assert texts(model(mock), ["a.b"], stop=["."]) == ["A"]
    [request] = mock.seen
    assert request.path == "/v1/completions"
    sampling = {"temperature": 0, "top_p": 1, "seed": 0, "stop": ["."]}
    sampling |= {"repetition_penalty": 1, "repeat_penalty": 1}
    assert request.body == {"model": "m", "prompt": "a.b", "max_tokens": 9} | sampling


def test_a_reasoning_model_gets_only_what_it_accepts(mock):
    usage = {"completion_tokens": 109, "completion_tokens_details": {"reasoning_tokens": 109}}
    spent = {"choices": [{"message": {"content": None}, "finish_reason": "length"}], "usage": usage}
    mock.script += [error(400, "Use 'max_completion_tokens' instead."), spent]
    omit = "temperature,top_p,seed,stop,penalty"
    chat = model(mock, system="Go on.", endpoint="chat", omit=omit, reasoning_budget=100)
    assert chat.generate(["a"], max_new_tokens=9, stop=["."]) == [
        Completion("", "length", 109, 109)
    ]
    assert mock.seen[-1].path == "/v1/chat/completions"
    messages = [{"role": "system", "content": "Go on."}, {"role": "user", "content": "a"}]
    assert mock.seen[-1].body == {"model": "m", "messages": messages, "max_completion_tokens": 109}


def test_a_penalty_that_the_server_does_not_know_is_left_out_from_then_on(mock):
    def strict(path, body):
        unknown = [name for name in body if name.endswith("penalty")]
        return error(400, f"Unknown parameter: '{unknown[0]}'.") if unknown else None

    mock.answer = strict
    assert texts(model(mock, retries=0), ["a", "b"]) == ["A", "B"]
    assert [request.body["prompt"] for request in mock.seen] == ["a", "a", "a", "b"]


@pytest.mark.parametrize("endpoint", ["completions", "chat"])
def test_an_error_that_only_mentions_a_field_changes_no_later_request(mock, endpoint):
    too_long = "'max_tokens' or 'max_completion_tokens' is too large, with repetition_penalty=1"
    mock.answer = lambda path, body: error(400, too_long) if "long" in str(body) else said("ok")
    backend = model(mock, endpoint=endpoint)
    with pytest.raises(PelicanError, match="is too large"):
        texts(backend, ["long"])
    assert texts(backend, ["short"]) == ["ok"]
    assert {"max_tokens": 9, "repetition_penalty": 1}.items() <= mock.seen[-1].body.items()


def test_the_completions_endpoint_never_gets_chat_s_name_for_the_limit(mock):
    mock.script += [error(400, "'max_tokens' or 'max_completion_tokens' is too large")]
    with pytest.raises(PelicanError, match="is too large"):
        texts(model(mock), ["a"])
    assert len(mock.seen) == 1


@pytest.mark.parametrize("needed", [1000, 10**6])
def test_openai_s_refusal_of_a_limit_that_thinking_used_up_makes_room(mock, needed):
    message = "Could not finish the message because max_tokens or model output limit was reached."
    mock.answer = lambda path, b: error(400, message) if b["max_tokens"] < needed else said("9")
    [found] = model(mock, endpoint="chat").generate(["a"], max_new_tokens=9)
    assert [request.body["max_tokens"] for request in mock.seen] == [9, 9 + thinking.ROOM]
    assert (found.text, found.finish) == (("9", "stop") if needed == 1000 else ("", "length"))


FAILURES = [
    (error(429), "answered 429"),
    (error(500), "answered 500"),
    ((502, "<html>Bad gateway</html>"), "answered 502"),
    ("cut", "broke off"),
    ("", "empty"),
    ('{"choices": [{"te', "cut short"),
    ({"choices": []}, "not a completion"),
    ({"choices": [{"text": 7, "finish_reason": "stop"}]}, "not a completion"),
    ({"choices": [{"text": "half", "finish_reason": None}]}, "not finished"),
    ({"error": {"message": "Out of credit"}}, "status 200: Out of credit"),
    ({"object": "error", "message": "Too long"}, "status 200: Too long"),
    ({"choices": [{"text": None, "finish_reason": "stop"}]}, "content is null"),
]


@pytest.mark.parametrize(("failure", "message"), FAILURES)
def test_a_failure_is_retried_and_named_if_it_lasts(mock, failure, message):
    mock.script += [failure] * 2
    assert texts(model(mock, retries=2), ["a"]) == ["A"]
    mock.script += [failure] * 3
    with pytest.raises(PelicanError, match=message):
        texts(model(mock, retries=2), ["b", "c"])
    assert len(mock.seen) == 6  # "c" was never sent


def test_a_silent_server_times_out(mock):
    mock.script += ["silence"] * 2
    with pytest.raises(PelicanError, match=r"took over 0\.2 s to reply"):
        texts(model(mock, timeout=0.2, retries=1), ["a"])
    assert len(mock.seen) == 2


def test_the_wait_that_a_server_asks_for_is_kept(mock):
    mock.retry_after, started = "0.5", time.monotonic()
    mock.script += [error(429)]
    assert texts(model(mock), ["a"]) == ["A"]
    assert time.monotonic() - started >= 0.5


def test_a_server_that_has_gone_is_unavailable(mock):
    mock.shutdown()
    mock.server_close()
    with pytest.raises(UnavailableError, match="can't be reached"):
        texts(model(mock, retries=0), ["a"])


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [(error(400, "temperature is unsupported"), "'omit'"), (error(404), "'endpoint'")],
)
def test_a_refusal_is_not_retried_and_finished_work_is_kept(mock, refusal, advice):
    mock.script += [None, refusal]
    with pytest.raises(PelicanError, match=advice):
        texts(model(mock), ["a", "b", "c"])
    assert texts(model(mock), ["a", "b", "c", "b"]) == ["A", "B", "C", "B"]
    assert [request.body["prompt"] for request in mock.seen] == ["a", "b", "b", "c"]


def test_the_cache_knows_model_revision_and_request(mock):
    def reused(backend, **options):
        texts(backend, ["a"], **options)
        return backend.reused

    assert not reused(model(mock))
    assert reused(model(mock, timeout=5))
    assert not reused(model(mock, name="other"))
    assert not reused(model(mock, revision="2"))
    assert not reused(model(mock), max_new_tokens=10)
    assert not reused(model(mock), temperature=0.5)
    mock.seen.clear()
    mock.models = None
    assert reused(model(mock, revision="2")) and not mock.seen


# What each kind of server lists, and what its replies call the model, given the weights it has.
SERVERS = {
    "llama.cpp": lambda weights: ([{"id": f"{weights}.gguf", "created": time.time()}], "m"),
    "llama.cpp with an alias": lambda weights: ([{"id": "m", "meta": {"size": weights}}], "m"),
    "vLLM": lambda weights: ([{"id": "lora"}, {"id": "m", "root": weights}], "m"),
    "a hosted alias": lambda weights: ([{"id": "m"}, {"id": "n"}], f"m-{weights}"),
    "no list": lambda weights: (None, weights),
}


def load(mock, kind, weights):
    mock.models, name = SERVERS[kind](weights)
    mock.answer = lambda path, body: said(weights) | {"model": name}


@pytest.mark.parametrize("kind", SERVERS)
def test_replies_are_reused_only_while_the_same_model_is_served(mock, kind):
    for weights, reused in [("old", 0), ("old", 3), ("new", 0), ("new", 3)]:
        load(mock, kind, weights)
        mock.seen.clear()
        backend = model(mock)
        assert texts(backend, list("abc")) == [weights] * 3
        assert (backend.reused, backend.requests) == (reused, 3 - reused)
        assert len(mock.seen) <= backend.requests + 1
        assert weights in str(backend.served)


@pytest.mark.parametrize("name", ["m", None])
def test_nothing_is_reused_from_a_server_that_does_not_name_its_model(mock, name):
    mock.models = None
    for weights in ("old", "new"):
        mock.script += [said(weights) | {"model": name}] * 2
        backend = model(mock)
        assert texts(backend, ["a", "b"]) == [weights] * 2
        assert "doesn't say which model" in backend.account()


@pytest.mark.parametrize("kind", SERVERS)
def test_a_model_that_changes_during_a_run_ends_it(mock, kind):
    load(mock, kind, "old")
    texts(backend := model(mock), ["a"])
    load(mock, kind, "new")
    with pytest.raises(PelicanError, match=r"changed from .*old.* to .*new"):
        texts(backend, ["a", "b"])


def test_the_cap_spans_calls_and_stops_one_before_it_starts(mock):
    capped = model(mock, max_requests=3)
    texts(capped, ["a", "b"])
    with pytest.raises(PelicanError, match="4 requests"):
        texts(capped, ["a", "c", "d"])
    assert len(mock.seen) == 2


def test_requests_overlap_and_replies_keep_their_order(mock):
    together = threading.Barrier(3, timeout=30)
    mock.script += [lambda: together.wait() * 0 or None] * 6
    assert texts(model(mock, concurrency=3, retries=0), list("abcdef")) == list("ABCDEF")


def test_the_key_reaches_the_server_and_nothing_else(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-server")
    texts(model(mock), ["a"])
    assert "another" not in str(mock.seen[0].headers)
    monkeypatch.setenv("PELICAN_API_KEY", "made-up-key\n")
    mock.script += [None, error(401, "Wrong key: made-up-key")]
    with pytest.raises(PelicanError, match="PELICAN_API_KEY") as caught:
        texts(model(mock), ["b", "c"])
    assert mock.seen[1].headers["Authorization"] == "Bearer made-up-key"
    assert "made-up-key" not in str(caught.value)
    assert all(b"made-up-key" not in file.read_bytes() for file in runs_root().rglob("*.sqlite"))


def test_on_colab_the_key_is_a_secret(mock, monkeypatch):
    errors = ["SecretNotFoundError", "NotebookAccessError", "TimeoutException"]
    secrets = SimpleNamespace(
        get={"MY_KEY": "made-up"}.__getitem__, **dict.fromkeys(errors, KeyError)
    )
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "google.colab.userdata", secrets)
    texts(model(mock, key_variable="MY_KEY"), ["a"])
    texts(model(mock), ["b"])
    assert [r.headers["Authorization"] for r in mock.seen] == ["Bearer made-up", "Bearer none"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "no default"),
        ({"server": "localhost:8080"}, "http://"),
        ({"server": "http://localhost:port"}, "server"),
        ({"server": "http://me:hidden@localhost/v1"}, "password"),
        ({"key_variable": "sk-hidden"}, "not the key itself"),
    ],
)
def test_bad_settings_are_refused_without_repeating_a_secret(settings, message):
    with pytest.raises(PelicanError, match=message) as caught:
        ServerModel("m", ServerSettings(**settings))
    assert "hidden" not in str(caught.value)


def said(content, reason="stop", **more):
    return {"choices": [{"message": {"content": content} | more, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (said("", "content_filter"), "content_filter"),
        (said("half an ans", "content_filter"), "content_filter"),
        (said(None, refusal="I won't"), "refusal: I won't"),
    ],
)
def test_a_withheld_answer_is_an_error_and_is_not_cached(mock, reply, message):
    mock.script += [reply]
    with pytest.raises(PelicanError, match=message):
        texts(model(mock), ["a"])
    assert texts(model(mock), ["a"]) == ["A"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ([{"type": "text", "text": "95"}, {"type": "text", "text": "00"}], "9500"),
        ([{"type": "thinking", "thinking": [{"text": "94"}]}, {"type": "text", "text": "9"}], "9"),
        ("95\ud83d", "95?"),
    ],
)
def test_parts_and_half_characters_become_text(mock, content, text):
    mock.script += [said(content)]
    for _ in range(2):  # the second comes from the cache
        assert texts(model(mock, endpoint="chat"), ["a"]) == [text]


def test_openai_s_own_variables_go_to_no_other_server(mock, monkeypatch):
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    texts(model(mock), ["a"])
    assert "private" not in str(mock.seen[0].headers)


def test_ctrl_c_does_not_wait_for_a_hung_request(mock):
    arrived = threading.Event()
    mock.script += [lambda: arrived.set() or "silence"]
    # A shell's background job ignores Ctrl-C, and so would its child.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", f"{heed}; import pelican_lib.cli as cli; cli.main()"]
    command += ["run", "markup", "--profile=smoke", f"--set=server={mock.address}"]
    with subprocess.Popen(command) as process:
        try:
            assert arrived.wait(120)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) != 0  # the request's own timeout is 600 s
        finally:
            process.kill()


def as_ollama(path, body):
    if path.startswith("/v1"):
        return said("templated and cut") | {"system_fingerprint": "fp_ollama"}
    if path == "/api/chat":
        return {"message": {"content": "own", "thinking": "hm"}, "done_reason": "stop"}
    return {"response": "own", "done_reason": "length", "eval_count": 9}


def test_ollama_gets_the_raw_prompt_and_a_window_that_holds_it(mock):
    mock.answer = as_ollama
    backend = model(mock)
    assert backend.generate(["a" * 9000], max_new_tokens=9) == [Completion("own", "length", 9)]
    assert texts(backend, ["b"]) == ["own"]
    assert [request.path for request in mock.seen] == ["/v1/completions", *["/api/generate"] * 2]
    body = mock.seen[1].body
    assert body["raw"] and not body["truncate"] and body["options"]["num_ctx"] > 9009
    [reply] = model(mock, endpoint="chat").generate(["a"], max_new_tokens=9)
    assert (reply.text, reply.thinking) == ("own", "hm")


def test_a_model_made_again_under_its_ollama_tag_is_another_model(mock):
    mock.answer = as_ollama
    for created, reused in [(1, 0), (1, 1), (2, 0)]:
        mock.models = [{"id": "other:latest"}, {"id": "m:latest", "created": created}]
        texts(backend := model(mock), ["a"])
        assert backend.reused == reused


def test_ollama_without_its_own_api_is_refused(mock):
    mock.answer = lambda path, body: as_ollama(path, body) if "/v1" in path else error(404)
    with pytest.raises(PelicanError, match=r"Ollama.*chat template"):
        texts(model(mock), ["a"])
