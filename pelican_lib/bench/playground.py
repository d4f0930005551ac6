"""The playgrounds in Chromium, beside the same models under transformers' ``generate``."""

import time
from importlib.util import find_spec
from statistics import median
from typing import Any

import pandas as pd
import torch

from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import one_thread
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest
from pelican_lib.playground import assets
from pelican_lib.testbed.model import Model, load

REPEATS = 7
LONGEST_SUM = f"{'9' * 14} + {'9' * 14}"
# From the keystroke to the finished answer, and the longest wait of a timer in between.
_TIME = """async (text) => {
  const [input, output] = ["textarea, input", ".result"].map((s) => document.querySelector(s));
  const start = performance.now();
  let [last, stall] = [start, 0];
  input.value = text;
  input.dispatchEvent(new Event("input"));
  while (output.ariaBusy === "true") {
    await new Promise((resolve) => setTimeout(resolve));
    [last, stall] = [performance.now(), Math.max(stall, performance.now() - last)];
  }
  return [(last - start) / 1000, stall / 1000, output.querySelector("[role=status]").textContent];
}"""


def measure() -> Measurement:
    """Median seconds for a 14-digit sum. The table ``cases`` has the 16-shot prompts too."""
    if not find_spec("playwright"):
        raise PelicanError("This benchmark needs Playwright: install the extra `test`.")
    calcutec, adder = load("calcutec"), load("adder")
    task = calcutec.play().spec["tasks"][0]
    chains = [*task["demonstrations"], task["queries"][0]]
    plain = [f"{each.partition('->')[0]}->{each.rpartition('->')[2]}" for each in chains]
    cases = {
        "a sum of 14 digits": (adder, LONGEST_SUM),
        "16 plain demonstrations": (calcutec, " ; ".join(plain)),
        "16 chains of thought": (calcutec, " ; ".join(chains)),
    }
    rows = [_case(name, model, text) for name, (model, text) in cases.items()]
    return Measurement(
        ours=rows[0]["seconds"],
        peer=rows[0]["peer_seconds"],
        peer_name="transformers' generate",
        unit="s",
        fingerprint=digest([text for _, text in cases.values()]),
        facts={"script_bytes": len(assets.script().encode())},
        tables={"cases": pd.DataFrame(rows)},
    )


def _case(name: str, model: Model, text: str) -> dict[str, Any]:
    from pelican_lib.playground.browser import chromium

    with chromium() as browser, browser.new_page() as page:
        page.set_content(model.play().whole())
        page.wait_for_selector(".result[aria-busy=false]")
        seconds, stalls, said = zip(
            *(page.evaluate(_TIME, text) for _ in range(REPEATS)), strict=True
        )
    reply, peer = model.ask(text), []
    if reply.answer not in said[0]:
        raise PelicanError("The browser and the library disagree.")
    ids, count = torch.tensor([model.encode(text)]), len(reply.completion.split())
    with one_thread():
        for _ in range(REPEATS):
            started = time.perf_counter()
            model.network.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=count)
            peer.append(time.perf_counter() - started)
    return {
        "case": name,
        "seconds": median(seconds),
        "longest_stall": max(stalls),
        "peer_seconds": median(peer),
        "megabytes": len(assets.weights(model, "")) / 1e6,
    }
