import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings

from pelican_lib.errors import UnavailableError

if "PYTEST_XDIST_WORKER" in os.environ:  # a core each
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PELICAN_RUNS", str(tmp_path / "runs"))
    monkeypatch.delenv("PELICAN_RECORDS", raising=False)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """The folder of the user's records, in a book that ships none."""
    monkeypatch.setattr("pelican_lib.records.SHIPPED", tmp_path / "nothing")
    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path / "mine"))
    (tmp_path / "mine").mkdir()
    return tmp_path / "mine"


class Handler(BaseHTTPRequestHandler):
    """Plays the next item of `script`. After the last it calls `answer`, or echoes in capitals."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(SimpleNamespace(path=self.path, body=body, headers=self.headers))
        action = self.server.script.pop(0) if self.server.script else None
        if callable(action):
            action = action()
        if action is None and self.server.answer:
            action = self.server.answer(self.path, body)
        if action is None:
            choice = {"text": body.get("prompt", "").upper(), "finish_reason": "stop"}
            action = {"choices": [choice], "usage": {"completion_tokens": 3}}
        if action == "silence":
            self.server.closing.wait()
            return
        status, reply = action if isinstance(action, tuple) else (200, action)
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content) + 100 * (reply == "cut")))
        if status == 429:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    from pelican_lib.inference import server

    monkeypatch.setattr(server, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(server, "LONGEST_WAIT", 0.01)
    monkeypatch.delenv("PELICAN_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.seen, running.script, running.closing = [], [], threading.Event()
        running.answer, running.retry_after = None, "7"
        running.address = f"http://127.0.0.1:{running.server_port}/v1"
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.closing.set()
        running.shutdown()


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that can't get its data, model or program is skipped, unless the run is strict."""
    report = yield
    unavailable = call.excinfo and call.excinfo.errisinstance(UnavailableError)
    if unavailable and os.environ.get("PELICAN_STRICT") != "1":
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], str(call.excinfo.value))
    return report
