"""Complete SCAN prompts with SmolLM2, beside transformers' ``generate`` and llama.cpp."""

import copy
import http.client
import json
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import AutoTokenizer, DynamicCache, GenerationConfig

from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import Stopwatch, one_thread, parts_table
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference import llama_cpp, loading, tokens
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import common_length
from pelican_lib.inference.tree_engine import TreeEngine
from pelican_lib.markup.prompts import prompt
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.variants import Variant
from pelican_lib.storage import digest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PEER = "transformers generate"
NEW_TOKENS = 128
PEER_BATCH, TRIAL_BATCH = 16, 4  # 32 rows of its cache alone would take over 2 GB
TIE = 1e-3  # nats; between tokens this close, the order of an fp32 sum decides

Rows = list[list[int]]


def work(count: int = 32) -> list[str]:
    """SCAN prompts with rationales and markup."""
    task = Scan()
    return [prompt(task, problem, Variant.BOTH) for problem in task.problems(count, Random(0))]


def measure() -> Measurement:
    """The benchmark at its full size."""
    return compare(MODEL, work(), NEW_TOKENS)


@one_thread()
def compare(name: str, prompts: Sequence[str], count: int) -> Measurement:
    """Time each method from text to ``count`` new tokens a prompt, with no early stop.

    ``generate`` also runs one smaller batch. If that costs less for each prompt, the peer is
    credited with its rate.
    """
    try:  # first, so that its cache and our model are never in memory together
        rows, times, llama_facts = _llama_cpp(name, prompts, count)
        served = [(rows, {"method": "llama.cpp", **times})]
    except UnavailableError as error:
        served, llama_facts = [], {"not_run": str(error)}
    local = LocalModel.load(name, "cpu", "fp32", cache=False)
    local.model.generation_config = GenerationConfig(do_sample=False, pad_token_id=0)
    _generate(local, ["Warm up"], 1)  # the first pass also reads the weights from disk
    few = prompts[:TRIAL_BATCH]
    _, trial = _generate(local, few, count)
    runs = [
        _generate(local, prompts, count),
        _generate(local, prompts, count, share_prefix=True),
        _ours(local, prompts, count),
    ]
    (theirs, peer), _, (written, ours) = runs
    ids = local.encode(prompts)
    _check_agreement(local, ids, written, theirs)
    methods = [(rows, watch.row()) for rows, watch in runs] + served
    whole_work = {
        PEER_BATCH: peer.cpu_seconds,
        TRIAL_BATCH: trial.cpu_seconds * len(prompts) / len(few),
    }
    best = min(whole_work, key=lambda size: whole_work[size])
    return Measurement(
        ours=ours.cpu_seconds,
        peer=whole_work[best],
        peer_name=PEER,
        unit="CPU s",
        fingerprint=digest(prompts),
        facts={
            "model": local.name,
            "revision": local.revision,
            "precision": local.precision,
            "threads": 1,
            "prompts": len(prompts),
            "prompt_tokens": sum(map(len, ids)),
            "shared_tokens": _shared_length(ids),
            "new_tokens": count,
            "same_completions": _count_same(written, theirs),
            "peer_batch_size": best,
            "llama_cpp": llama_facts,
        },
        tables={
            "methods": pd.DataFrame(
                row | {"same_completions": _count_same(rows, theirs)} for rows, row in methods
            ),
            "parts": parts_table([watch for _, watch in runs]),
            "guessing": _guessing(local, ids[0], count),
            "batch_sizes": pd.DataFrame(
                {
                    "batch_size": [TRIAL_BATCH, PEER_BATCH],
                    "prompts": [len(few), len(prompts)],
                    "cpu_seconds": [trial.cpu_seconds, peer.cpu_seconds],
                }
            ),
        },
    )


def _ours(local: LocalModel, prompts: Sequence[str], count: int) -> tuple[Rows, Stopwatch]:
    with Stopwatch("ours") as watch:
        engine, writer = TreeEngine(local.model), tokens.Greedy(len(prompts), count, ())
        watch.watch(engine.model)
        list(engine.write(local.encode(prompts), count, writer))
    return writer.written, watch


def _guessing(local: LocalModel, prompt: np.ndarray, count: int) -> pd.DataFrame:
    """What guessing ahead is worth to a single row, once its prompt has been read."""
    engine = TreeEngine(local.model)
    list(engine.write([prompt], 1, tokens.Greedy(1, 1, ())))
    lines, written = [], []
    for method, free_tokens in [("guessing", engine.free_tokens), ("no guessing", 0)]:
        engine.free_tokens, writer = free_tokens, tokens.Greedy(1, count, ())
        with Stopwatch(method) as watch:
            watch.watch(engine.model)
            list(engine.write([prompt], count, writer))
        written.append(writer.written)
        lines.append(watch.row() | {"same_completions": _count_same(written[0], writer.written)})
    return pd.DataFrame(lines)


@torch.inference_mode()
def _generate(
    local: LocalModel, prompts: Sequence[str], count: int, share_prefix: bool = False
) -> tuple[Rows, Stopwatch]:
    """Padded batches. ``share_prefix`` reads the prefix once and copies its cache to each row."""
    written = []
    with Stopwatch(f"{PEER}, prefix cached by hand" if share_prefix else PEER) as watch:
        watch.watch(local.model)
        ids = local.tokenizer(list(prompts))["input_ids"]
        shared, longest = _shared_length(ids) if share_prefix else 0, max(map(len, ids))
        padded = torch.tensor([r[:shared] + [-1] * (longest - len(r)) + r[shared:] for r in ids])
        prefix = DynamicCache(config=local.model.config)
        if shared:
            local.model(padded[:1, :shared], cache=prefix, logits_to_keep=1)
        for batch in padded.split(PEER_BATCH):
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


def _llama_cpp(
    name: str, prompts: Sequence[str], count: int
) -> tuple[Rows, dict[str, float], dict[str, Any]]:
    """llama-server in fp32, a slot for each prompt. One reads the prefix, and the rest copy it."""
    ids = AutoTokenizer.from_pretrained(loading.locate(name)[0])(list(prompts))["input_ids"]
    window = max(map(len, ids)) + count + 1
    with tempfile.TemporaryDirectory() as folder:
        options = ["--slot-save-path", folder, "--cache-type-k", "f32", "--cache-type-v", "f32"]
        with llama_cpp.serve(name, "f32", slots=len(ids), window=window, options=options) as run:

            def complete(slot: int, prompt: list[int], count: int = count) -> list[int]:
                body = {"prompt": prompt, "id_slot": slot, "n_predict": count}
                greedy = {"samplers": ["top_k"], "top_k": 1, "ignore_eos": True}
                return _request(run, "/completion", body | greedy | {"return_tokens": True})[
                    "tokens"
                ]

            wall, cpu = time.perf_counter(), run.cpu_seconds()
            complete(0, ids[0][: _shared_length(ids)], 1)
            for slot in range(len(ids)):
                action = "restore" if slot else "save"
                _request(run, f"/slots/{slot}?action={action}", {"filename": "prefix"})
            with ThreadPoolExecutor(len(ids)) as pool:
                rows = list(pool.map(complete, range(len(ids)), ids))
            times = {"cpu_seconds": run.cpu_seconds() - cpu, "seconds": time.perf_counter() - wall}
            build = _request(run, "/props")["build_info"]
    return rows, times, {"build": build, "features": run.features}


def _request(server: llama_cpp.LlamaServer, path: str, body: dict[str, Any] | None = None) -> Any:
    with closing(http.client.HTTPConnection(llama_cpp.HOST, server.port)) as connection:
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        reply = json.load(connection.getresponse())
    if "error" in reply:
        raise PelicanError(f"llama-server refused {path}: {reply['error']['message']}")
    return reply


def _check_agreement(local: LocalModel, ids: list[np.ndarray], ours: Rows, theirs: Rows) -> None:
    for row, (start, mine, other) in enumerate(zip(ids, ours, theirs, strict=True)):
        if (at := common_length(mine, other)) < len(mine):
            sequence, rivals = [*start, *mine[:at]], [mine[at], other[at]]
            [scores] = tokens.log_probabilities(local.model, [sequence], [[-1]], rivals)
            if np.ptp(scores) > TIE:
                raise PelicanError(f"We and {PEER} differ at token {at} of prompt {row}.")


def _shared_length(ids: Sequence[Any]) -> int:
    """All that the prompts share, but each keeps a token of its own."""
    return min(common_length(ids[0], row[:-1]) for row in ids)


def _count_same(first: Rows, second: Rows) -> int:
    return sum(one == other for one, other in zip(first, second, strict=True))
