"""Two other ways to complete prompts, each reading their shared prefix once."""

import copy
import http.client
import json
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import torch
from transformers import AutoTokenizer, DynamicCache

from pelican_lib.bench.stopwatch import Stopwatch
from pelican_lib.errors import PelicanError
from pelican_lib.inference import llama_cpp, loading
from pelican_lib.inference.gguf_export import Weights
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import common_length

GENERATE, LLAMA_CPP = "transformers generate", "llama.cpp"

Rows = list[list[int]]


def shared_length(ids: Sequence[Any]) -> int:
    """All that the prompts share, but each keeps a token of its own."""
    return min(common_length(ids[0], row[:-1]) for row in ids)


@torch.inference_mode()
def generate(
    local: LocalModel, prompts: Sequence[str], count: int, batch_size: int
) -> tuple[Rows, Stopwatch]:
    """Padded batches, with the prefix's cache copied to each row."""
    written = []
    with Stopwatch(GENERATE) as watch:
        watch.watch(local.model)
        ids = local.tokenizer(list(prompts))["input_ids"]
        shared, longest = shared_length(ids), max(map(len, ids))
        padded = torch.tensor([r[:shared] + [-1] * (longest - len(r)) + r[shared:] for r in ids])
        prefix = DynamicCache(config=local.model.config)
        if shared:
            local.model(padded[:1, :shared], cache=prefix, logits_to_keep=1)
        for batch in padded.split(batch_size):
            cache = copy.deepcopy(prefix)
            cache.batch_repeat_interleave(len(batch))
            output = local.model.generate(
                batch.clamp(min=0),
                attention_mask=(batch >= 0).long(),
                cache=cache,
                max_new_tokens=count,
            )
            written += output[:, longest:].tolist()
    return written, watch


def llama_features(name: str) -> list[str]:
    """The instruction sets that llama-server uses. Some builds log them only if verbose."""
    with llama_cpp.serve(name, "f32", window=256, options=["--verbose"]) as run:
        return list(dict.fromkeys(run.features))


def llama_server(
    name: str, prompts: Sequence[str], count: int, weights: Weights
) -> tuple[Rows, dict[str, Any], str]:
    """Its tokens, its line of ``methods`` and its build.

    Each prompt has a slot. One reads the prefix, and the rest copy it. Flash attention is off:
    in a trial it read a little faster, and wrote half as fast.
    """
    ids = AutoTokenizer.from_pretrained(loading.locate(name)[0])(list(prompts))["input_ids"]
    window = max(map(len, ids)) + count + 1
    cache, method = (
        ("f32", LLAMA_CPP) if weights == "f32" else ("f16", f"{LLAMA_CPP}, in {weights}")
    )
    with tempfile.TemporaryDirectory() as folder:
        options = ["--slot-save-path", folder, "--flash-attn", "off"]
        options += ["--cache-type-k", cache, "--cache-type-v", cache]
        with llama_cpp.serve(name, weights, slots=len(ids), window=window, options=options) as run:

            def complete(slot: int, prompt: list[int], count: int = count) -> list[int]:
                body = {"prompt": prompt, "id_slot": slot, "n_predict": count}
                greedy = {"samplers": ["top_k"], "top_k": 1, "ignore_eos": True}
                return _request(run, "/completion", body | greedy | {"return_tokens": True})[
                    "tokens"
                ]

            wall, cpu = time.perf_counter(), run.cpu_seconds()
            complete(0, ids[0][: shared_length(ids)], 1)
            for slot in range(len(ids)):
                action = "restore" if slot else "save"
                _request(run, f"/slots/{slot}?action={action}", {"filename": "prefix"})
            with ThreadPoolExecutor(len(ids)) as pool:
                rows = list(pool.map(complete, range(len(ids)), ids))
            times = {"cpu_seconds": run.cpu_seconds() - cpu, "seconds": time.perf_counter() - wall}
            build = _request(run, "/props")["build_info"]
    return rows, {"method": method, **times}, build


def _request(server: llama_cpp.LlamaServer, path: str, body: dict[str, Any] | None = None) -> Any:
    with closing(http.client.HTTPConnection(llama_cpp.HOST, server.port)) as connection:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        reply = json.load(connection.getresponse())
    if "error" in reply:
        raise PelicanError(f"llama-server refused {path}: {reply['error']['message']}")
    return reply
