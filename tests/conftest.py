import os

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
