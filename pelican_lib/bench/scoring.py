"""Score SST-2's labels at 16 shots with GPT-2, beside lm-evaluation-harness and CTranslate2."""

from importlib import metadata

import numpy as np
import pandas as pd

from pelican_lib.bench import scoring_peers as peers
from pelican_lib.bench.result import Measurement
from pelican_lib.bench.scoring_peers import Pairs
from pelican_lib.bench.stopwatch import Stopwatch, one_thread, parts_table
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import digest
from pelican_lib.inference.int16 import library
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree_engine import TreeEngine
from pelican_lib.verbalizers import datasets, prompts, schemes

MODEL = "openai-community/gpt2"
PEER = peers.HARNESS
SHOTS, DEMONSTRATION_SEED, LABELS = 16, 13, 2
BATCH_SIZES = (1, 2, 4, 8)
TOLERANCE = 1e-3  # nats; fp32 sums in another order differ by about a tenth of this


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
    """Time each method from text to scores. The peer is the fastest other one in fp32."""
    sampled, harness, trials = _harness(local, pairs)
    scores, ours = _ours(local, pairs)
    try:
        with peers.converted(local) as folder:
            served = [peers.ctranslate2(local, pairs, folder, each) for each in ("float32", "int8")]
        facts = {"version": metadata.version("ctranslate2")}
    except UnavailableError as error:
        served, facts = [], {"not_run": str(error)}
    exact = [(sampled, harness), *served[:1]]
    difference = max(_check(scores, theirs, watch.method) for theirs, watch in exact)
    peer = min((watch for _, watch in exact), key=lambda watch: watch.cpu_seconds)
    methods = [*exact, (scores, ours), *served[1:]]
    if _has_int16():
        methods.append(_ours(local, pairs, int16=True))
    return Measurement(
        ours=ours.cpu_seconds,
        peer=peer.cpu_seconds,
        peer_name=peer.method,
        unit="CPU s",
        fingerprint=digest(pairs),
        facts={
            "model": local.name,
            "revision": local.revision,
            "precision": local.precision,
            "threads": 1,
            "queries": len(pairs) // LABELS,
            "shots": SHOTS,
            "same_predictions": _count_same(scores, exact[-1][0]),
            "largest_difference": difference,
            "peer_version": peer_version(),
            "peer_batch_size": BATCH_SIZES[int(np.argmin(trials["cpu_seconds"]))],
            "ctranslate2": facts,
        },
        tables={
            "methods": pd.DataFrame(
                watch.row()
                | {"queries": len(found) // LABELS, "same_predictions": _count_same(scores, found)}
                for found, watch in methods
            ),
            "parts": parts_table([harness, ours]),
            "batch_sizes": trials,
        },
    )


def _ours(local: LocalModel, pairs: Pairs, int16: bool = False) -> peers.Timed:
    fresh = LocalModel(local.model, local.tokenizer)  # it remembers nothing
    with Stopwatch("ours, in int16" if int16 else "ours") as watch:
        fresh.engine = engine = TreeEngine(local.model, int16=int16)
        watch.watch(engine.model)
        return fresh.score(pairs), watch


def _has_int16() -> bool:
    """Builds the kernels, which is no part of the timed work."""
    try:
        return bool(library())
    except PelicanError:
        return False


def _harness(local: LocalModel, pairs: Pairs) -> tuple[np.ndarray, Stopwatch, pd.DataFrame]:
    """It shares nothing between queries, so its best time on the first few is scaled by tokens."""
    sample = pairs[: LABELS * max(BATCH_SIZES)]
    peers.harness(local, pairs[:LABELS], 1)  # the first pass also reads the weights from disk
    runs = [peers.harness(local, sample, size) for size in BATCH_SIZES]
    seconds = [watch.cpu_seconds for _, watch in runs]
    scores, best = runs[int(np.argmin(seconds))]
    lengths = [len(row) for row in local.encode([context for context, _ in pairs])]
    best.scale(sum(lengths) / sum(lengths[: len(sample)]))
    trials = {"batch_size": BATCH_SIZES, "queries": len(sample) // LABELS, "cpu_seconds": seconds}
    return scores, best, pd.DataFrame(trials)


def _check(ours: np.ndarray, theirs: np.ndarray, peer: str) -> float:
    """The largest difference in the scores that a peer gave, if it is small enough."""
    difference = float(np.abs(ours[: len(theirs)] - theirs).max())
    if (apart := len(theirs) // LABELS - _count_same(ours, theirs)) or not difference <= TOLERANCE:
        raise PelicanError(
            f"We and {peer} differ in {apart} predictions, by up to {difference:.2g} nats."
        )
    return difference


def _count_same(ours: np.ndarray, theirs: np.ndarray) -> int:
    first, second = (s[: len(theirs)].reshape(-1, LABELS).argmax(1) for s in (ours, theirs))
    return int((first == second).sum())
