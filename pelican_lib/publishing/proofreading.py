"""Read a rendered book in a real browser, and find what Sphinx lets through."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Browser, Route

from pelican_lib.errors import PelicanError
from pelican_lib.playground.browser import chromium

PHONE = 390  # pixels
_INSPECT = r"""async () => {
  await window.MathJax?.startup?.promise;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const prose = document.body.cloneNode(true);
  prose.querySelectorAll("pre, code, script, style, mjx-container").forEach((e) => e.remove());
  const faults = [
    ...all("img").filter((e) => !e.naturalWidth).map((e) => `missing image ${e.src.slice(0, 80)}`),
    ...all("article img:not([alt]), article img[alt='']").map(() => "an image has no alt text"),
    ...all("[data-mjx-error], mjx-container [fill=red]").map(() => "a formula has an error"),
    ...(prose.textContent.match(/\$[^$\s][^$\n]*\$|\\[a-z]{2,}|\\[([]/g) ?? []).map(
      (found) => `raw TeX: ${found}`),
  ];
  if (document.body.textContent.includes("Traceback (most recent call last)"))
    faults.push("a traceback");
  if (document.documentElement.scrollWidth > innerWidth) faults.push("wider than a phone");
  return {faults, links: all("a[href]").map((e) => e.href), ids: all("[id]").map((e) => e.id)};
}"""


def report(folder: Path) -> str:
    """A sentence if the book is sound, and otherwise an error that lists its faults."""
    if found := faults(folder):
        raise PelicanError("\n".join([f"The book in {folder} has faults:", *found]))
    return f"{len(_pages(folder))} pages have no fault."


def faults(folder: Path) -> list[str]:
    """Every fault of every page, at a phone's width and with other hosts out of reach."""
    if not (pages := _pages(folder)):
        raise PelicanError(f"There is no book in {folder}. `make book` renders one.")
    with _serve(folder) as origin, chromium() as browser:
        seen = {name: _read(browser, origin, name) for name in pages}
    found = []
    for name, page in seen.items():
        for link in filter(lambda link: link.startswith(origin), page["links"]):
            path, anchor = unquote(urlsplit(link).path)[1:], unquote(urlsplit(link).fragment)
            lost = anchor and path in seen and anchor not in seen[path]["ids"]
            if lost or not (folder / path).exists():
                page["faults"].append(f"broken link to {link.removeprefix(origin)}")
        found += [f"{name}: {fault}" for fault in dict.fromkeys(page["faults"])]
    return found


def _pages(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.html"))
    return sorted(name for name in names if not name.startswith("_"))


def _read(browser: Browser, origin: str, name: str) -> dict[str, Any]:
    events: list[str] = []

    def refuse(route: Route) -> None:
        events.append(f"a request to another host: {route.request.url}")
        route.abort()

    with browser.new_page(viewport={"width": PHONE, "height": 800}) as page:
        page.set_default_timeout(300_000)  # typesetting a long chapter can take a minute
        page.route(lambda url: not url.startswith(origin), refuse)
        page.on("pageerror", lambda error: events.append(f"console error: {error.message}"))
        page.on(
            "console", lambda m: events.extend([f"console error: {m.text}"] * (m.type == "error"))
        )
        page.goto(f"{origin}{name}", wait_until="networkidle")
        # On a busy machine the network falls idle before the page is parsed.
        page.wait_for_function("document.readyState === 'complete'")
        found = page.evaluate(_INSPECT)
    return found | {"faults": events + found["faults"]}


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/favicon.ico":  # the browser asks for it, not the page
            self.send_response(204)
            self.end_headers()
        else:
            super().do_GET()

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def _serve(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
