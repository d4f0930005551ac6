import pytest

from pelican_lib.playground.browser import chromium
from pelican_lib.publishing import playgrounds


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The book's static files on disk."""
    folder = tmp_path_factory.mktemp("site")
    for name, content in playgrounds.files().items():
        (folder / name.rpartition("/")[2]).write_bytes(content)
    return folder


@pytest.fixture
def visit(browser, site):
    """Opens some HTML from disk, with the network off, at a phone's width."""
    errors = []

    def open_page(body, query="", **options):
        head = '<link rel="stylesheet" href="playground.css"><script src="playground.js"></script>'
        (site / "page.html").write_text(f'<!doctype html><meta charset="utf-8">{head}{body}')
        page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(f"{(site / 'page.html').as_uri()}{query}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not errors
