"""Score SST-2's labels at 16 shots with GPT-2, beside lm-evaluation-harness."""

import logging
from collections.abc import Sequence
from importlib import metadata

import numpy as np
import pandas as pd

from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import Stopwatch, one_thread, parts_table
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree_engine import TreeEngine
from pelican_lib.storage import digest
from pelican_lib.verbalizers import datasets, prompts, schemes

MODEL = "openai-community/gpt2"
PEER = "lm-evaluation-harness"
SHOTS, DEMONSTRATION_SEED, LABELS = 16, 13, 2
BATCH_SIZES = (1, 2, 4, 8)
TOLERANCE = 1e-3  # nats; fp32 sums in another order differ by about a tenth of this

Pairs = Sequence[tuple[str, str]]


def work(queries: int = 200) -> list[tuple[str, str]]:
    """A (context, label) pair for each query and label."""
    data = datasets.load_public("sst2")
    demonstrations = prompts.examples(data.demonstrations(SHOTS, DEMONSTRATION_SEED))
    prompt = prompts.Prompt(schemes.SENTIMENT_TEMPLATES[1], data.words, demonstrations)
    return [pair for text in data.queries(queries)["text"] for pair in prompt.pairs(text)]


def measure() -> Measurement:
    """The benchmark at its full size."""
    peer_version()
    return compare(LocalModel.load(MODEL, "cpu", "fp32", cache=False), work())


def peer_version() -> str:
    """Raises ``UnavailableError`` if the harness is not installed."""
    try:
        return metadata.version("lm_eval")
    except metadata.PackageNotFoundError:
        raise UnavailableError(f"This benchmark needs {PEER}: install the extra `bench`.") from None


@one_thread()
def compare(local: LocalModel, pairs: Pairs) -> Measurement:
    """Time both sides from text to scores. Loading the weights counts for neither."""
    trial = pairs[: LABELS * max(BATCH_SIZES)]
    _peer(local, pairs[:LABELS], 1)  # the first pass also reads the weights from disk
    trials = {size: _peer(local, trial, size)[1].cpu_seconds for size in BATCH_SIZES}
    best = min(trials, key=lambda size: trials[size])
    theirs, peer = _peer(local, pairs, best)
    _, unpacked = _ours(local, pairs, "ours, without packed weights", pack=False)
    scores, ours = _ours(local, pairs, "ours", pack=True)

    difference = float(np.abs(scores - theirs).max())
    same = scores.reshape(-1, LABELS).argmax(1) == theirs.reshape(-1, LABELS).argmax(1)
    if difference > TOLERANCE or not same.all():
        raise PelicanError(
            f"We and {PEER} differ in {(~same).sum()} predictions, by up to {difference:.2g} nats."
        )
    watches = [peer, unpacked, ours]
    return Measurement(
        ours=ours.cpu_seconds,
        peer=peer.cpu_seconds,
        peer_name=PEER,
        unit="CPU s",
        fingerprint=digest(pairs),
        facts={
            "model": local.name,
            "revision": local.revision,
            "precision": local.precision,
            "threads": 1,
            "queries": len(same),
            "shots": SHOTS,
            "same_predictions": int(same.sum()),
            "largest_difference": difference,
            "peer_version": peer_version(),
            "peer_batch_size": best,
        },
        tables={
            "methods": pd.DataFrame(watch.row() for watch in watches),
            "parts": parts_table(watches),
            "batch_sizes": pd.DataFrame(
                {"batch_size": size, "queries": len(trial) // LABELS, "cpu_seconds": seconds}
                for size, seconds in trials.items()
            ),
        },
    )


def _ours(local: LocalModel, pairs: Pairs, method: str, pack: bool) -> tuple[np.ndarray, Stopwatch]:
    fresh = LocalModel(local.model, local.tokenizer)  # it remembers nothing
    with Stopwatch(method) as watch:
        fresh.engine = engine = TreeEngine(local.model, pack=pack)
        watch.watch(engine.model)
        return fresh.score(pairs), watch


def _peer(local: LocalModel, pairs: Pairs, batch_size: int) -> tuple[np.ndarray, Stopwatch]:
    """The harness's model class alone, without its tasks, and with its cache of logits on."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    logging.getLogger("lm_eval").setLevel(logging.ERROR)
    harness = HFLM(local.model, tokenizer=local.tokenizer, batch_size=batch_size)
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    with Stopwatch(PEER) as watch:
        watch.watch(local.model)
        results = harness.loglikelihood(requests, disable_tqdm=True)
    return np.array([score for score, _ in results]), watch
