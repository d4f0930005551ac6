"""Complete SCAN prompts with SmolLM2, beside transformers' ``generate`` and llama.cpp."""

from collections.abc import Sequence
from random import Random

import numpy as np
import pandas as pd
from transformers import GenerationConfig

from pelican_lib.bench import generation_peers as peers
from pelican_lib.bench.generation_peers import Rows
from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import Stopwatch, one_thread, parts_table
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import digest
from pelican_lib.inference import tokens
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import common_length
from pelican_lib.inference.tree_engine import TreeEngine
from pelican_lib.markup.prompts import prompt
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.variants import Variant

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PEER = peers.GENERATE
NEW_TOKENS = 128
PEER_BATCH = 16  # faster than 4 or 8; 32 is no faster, and its cache takes over 2 GB
TIE = 1e-3  # nats; between tokens this close, the order of an fp32 sum decides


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

    The peer is the fastest other one in fp32.
    """
    try:  # first, so that its cache and our model are never in memory together
        served = [peers.llama_server(name, prompts, count, each) for each in ("f32", "q8_0")]
        llama_facts = {"build": served[0][2], "features": peers.llama_features(name)}
    except UnavailableError as error:
        served, llama_facts = [], {"not_run": str(error)}
    local = LocalModel.load(name, "cpu", "fp32", cache=False)
    local.model.generation_config = GenerationConfig(do_sample=False, pad_token_id=0)
    peers.generate(local, ["Warm up"], 1, 1)  # the first pass also reads the weights from disk
    theirs, generate = peers.generate(local, prompts, count, PEER_BATCH)
    written, ours = _ours(local, prompts, count)
    ids = local.encode(prompts)
    _check_agreement(local, ids, written, theirs)
    exact = [(theirs, generate.row()), *(each[:2] for each in served[:1])]
    methods = [*exact, (written, ours.row()), *(each[:2] for each in served[1:])]
    peer = min((row for _, row in exact), key=lambda row: row["cpu_seconds"])
    return Measurement(
        ours=ours.cpu_seconds,
        peer=peer["cpu_seconds"],
        peer_name=peer["method"],
        unit="CPU s",
        fingerprint=digest(prompts),
        facts={
            "model": local.name,
            "revision": local.revision,
            "precision": local.precision,
            "threads": 1,
            "prompts": len(prompts),
            "prompt_tokens": sum(map(len, ids)),
            "shared_tokens": peers.shared_length(ids),
            "new_tokens": count,
            "same_completions": _count_same(written, theirs),
            "peer_batch_size": PEER_BATCH,
            "llama_cpp": llama_facts,
        },
        tables={
            "methods": pd.DataFrame(
                row | {"same_completions": _count_same(rows, theirs)} for rows, row in methods
            ),
            "parts": parts_table([generate, ours]),
            "guessing": _guessing(local, ids[0], count),
        },
    )


def _ours(local: LocalModel, prompts: Sequence[str], count: int) -> tuple[Rows, Stopwatch]:
    with Stopwatch("ours") as watch:
        engine, writer = TreeEngine(local.model), tokens.Greedy(len(prompts), count, ())
        watch.watch(engine.model)
        list(engine.write(local.encode(prompts), count, writer))
    return writer.written, watch


def _guessing(local: LocalModel, prompt: np.ndarray, count: int) -> pd.DataFrame:
    """What speculative decoding is worth to a single row, once its prompt has been read."""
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


def _check_agreement(local: LocalModel, ids: list[np.ndarray], ours: Rows, theirs: Rows) -> None:
    for row, (start, mine, other) in enumerate(zip(ids, ours, theirs, strict=True)):
        if (at := common_length(mine, other)) < len(mine):
            sequence, rivals = [*start, *mine[:at]], [mine[at], other[at]]
            [scores] = tokens.log_probabilities(local.model, [sequence], [[-1]], rivals)
            if np.ptp(scores) > TIE:
                raise PelicanError(f"We and {PEER} differ at token {at} of prompt {row}.")


def _count_same(first: Rows, second: Rows) -> int:
    return sum(one == other for one, other in zip(first, second, strict=True))
