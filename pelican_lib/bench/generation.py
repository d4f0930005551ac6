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
from transformers import DynamicCache, GenerationConfig

from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import Stopwatch, one_thread, parts_table
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference import llama_cpp, tokens
from pelican_lib.inference.engine import TreeEngine
from pelican_lib.inference.gguf_export import Weights
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import common_length
from pelican_lib.markup.prompts import prompt
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.variants import Variant
from pelican_lib.storage import digest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PEER = "transformers generate"
NEW_TOKENS = 128
PEER_BATCH, TRIAL_BATCH = 16, 4  # 32 rows of its cache alone would take over 2 GB
LLAMA_WEIGHTS: tuple[Weights, ...] = ("f32", "q8_0")
TIE = 1e-3  # nats; between tokens this close, the order of an fp32 sum decides

Rows = list[list[int]]


def work(count: int = 32) -> list[str]:
    """SCAN prompts with rationales and markup."""
    task = Scan()
    return [prompt(task, problem, Variant.BOTH) for problem in task.problems(count, Random(0))]


def measure() -> Measurement:
    """The benchmark at its full size."""
    return compare(LocalModel.load(MODEL, "cpu", "fp32", cache=False), work(), NEW_TOKENS)


@one_thread()
def compare(local: LocalModel, prompts: Sequence[str], count: int) -> Measurement:
    """Time each method from text to ``count`` new tokens a prompt, with no early stop.

    ``generate`` also runs one smaller batch. If that costs less for each prompt, the peer is
    credited with its rate.
    """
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
    methods = [(rows, watch.row()) for rows, watch in runs]
    try:
        methods += [_llama_cpp(local.name, weights, ids, count) for weights in LLAMA_WEIGHTS]
        llama_note = "measured"
    except UnavailableError as error:
        llama_note = str(error)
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
            "llama_cpp": llama_note,
        },
        tables={
            "methods": pd.DataFrame(
                row | {"same_completions": _count_same(rows, theirs)} for rows, row in methods
            ),
            "parts": parts_table([watch for _, watch in runs]),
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
    name: str, weights: Weights, ids: list[np.ndarray], count: int
) -> tuple[Rows, dict[str, Any]]:
    """llama-server with a slot for each prompt. One reads the prefix, and the others copy it."""
    window = max(map(len, ids)) + count + 1
    with tempfile.TemporaryDirectory() as folder:
        options = ["--slot-save-path", folder]
        with llama_cpp.serve(name, weights, slots=len(ids), window=window, options=options) as run:

            def complete(slot: int, prompt: np.ndarray, count: int = count) -> list[int]:
                body = {"prompt": prompt.tolist(), "id_slot": slot, "n_predict": count}
                greedy = {"samplers": ["top_k"], "top_k": 1, "ignore_eos": True}
                return _post(run, "/completion", body | greedy | {"return_tokens": True})["tokens"]

            wall, cpu = time.perf_counter(), run.cpu_seconds()
            complete(0, ids[0][: _shared_length(ids)], 1)
            for slot in range(len(ids)):
                action = "restore" if slot else "save"
                _post(run, f"/slots/{slot}?action={action}", {"filename": "prefix"})
            with ThreadPoolExecutor(len(ids)) as pool:
                rows = list(pool.map(complete, range(len(ids)), ids))
            times = {"cpu_seconds": run.cpu_seconds() - cpu, "seconds": time.perf_counter() - wall}
    return rows, {"method": f"llama.cpp, {weights}", **times}


def _post(server: llama_cpp.LlamaServer, path: str, body: dict[str, Any]) -> Any:
    with closing(http.client.HTTPConnection(llama_cpp.HOST, server.port)) as connection:
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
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
