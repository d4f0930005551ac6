import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def counting():
    path = Path(__file__).with_name("counting.py")
    return SimpleNamespace(path=path, **runpy.run_path(path))
