"""The server backend against a mock on this machine that fails in every way we can think of."""

import signal
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference import retrying, server
from pelican_lib.inference.interface import Completion
from pelican_lib.inference.server import ServerModel
from pelican_lib.inference.server_settings import ServerSettings
from pelican_lib.storage import runs_root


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
    assert request.body == {"model": "m", "prompt": "a.b", "max_tokens": 9} | sampling


def test_a_reasoning_model_gets_only_what_it_accepts(mock):
    usage = {"completion_tokens": 109, "completion_tokens_details": {"reasoning_tokens": 109}}
    spent = {"choices": [{"message": {"content": None}, "finish_reason": "length"}], "usage": usage}
    mock.script += [error(400, "Use 'max_completion_tokens' instead."), spent]
    omit = "temperature,top_p,seed,stop"
    chat = model(mock, system="Go on.", endpoint="chat", omit=omit, reasoning_budget=100)
    assert chat.generate(["a"], max_new_tokens=9, stop=["."]) == [
        Completion("", "length", 109, 109)
    ]
    assert mock.seen[-1].path == "/v1/chat/completions"
    messages = [{"role": "system", "content": "Go on."}, {"role": "user", "content": "a"}]
    assert mock.seen[-1].body == {"model": "m", "messages": messages, "max_completion_tokens": 109}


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
    with pytest.raises(PelicanError, match=r"took over 0\.2 s to reply \(2 tries"):
        texts(model(mock, timeout=0.2, retries=1), ["a"])


def test_waits_grow_unless_the_server_names_one(mock, monkeypatch):
    monkeypatch.setattr(server, "LONGEST_WAIT", 60)
    waits, choose = [], retrying.seconds_to_wait
    monkeypatch.setattr(retrying, "seconds_to_wait", lambda *a: waits.append(choose(*a)) or 0)
    mock.script += [error(500)] * 3 + [error(429)]
    texts(model(mock), ["a"])
    assert waits[0] < waits[1] < waits[2] < waits[3] == 7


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
    texts(model(mock), ["a"])
    texts(model(mock, timeout=5), ["a"])
    assert len(mock.seen) == 1
    texts(model(mock, name="other"), ["a"])
    texts(model(mock, revision="2"), ["a"])
    texts(model(mock), ["a"], max_new_tokens=10)
    texts(model(mock), ["a"], temperature=0.5)
    assert len(mock.seen) == 5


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


def test_retry_after_can_be_a_fraction_or_a_date(mock, monkeypatch):
    waits, choose = [], retrying.seconds_to_wait
    monkeypatch.setattr(retrying, "seconds_to_wait", lambda *a: waits.append(choose(*a)) or 0)
    for header in ("2.5", formatdate(time.time() + 3600, usegmt=True), "nan", "soon"):
        mock.retry_after = header
        mock.script += [error(429)]
        texts(model(mock), [header])
    assert waits[0] == 2.5 and 3000 < waits[1] <= 3600 and max(waits[2:]) < 1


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


def test_ollama_without_its_own_api_is_refused(mock):
    mock.answer = lambda path, body: as_ollama(path, body) if "/v1" in path else error(404)
    with pytest.raises(PelicanError, match=r"Ollama.*chat template"):
        texts(model(mock), ["a"])
