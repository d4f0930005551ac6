"""A real browser, for proofreading, tests and the benchmark. It needs the extra ``test``."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from pelican_lib.errors import PelicanError


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, or else Playwright's, which is downloaded once."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    install = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
    if path is None and subprocess.run(install, check=False).returncode:
        raise PelicanError("This needs Chromium. Install it, and put it on the path.")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=path) as browser:
        yield browser
