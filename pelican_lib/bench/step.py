"""Training steps of the model for the paper's world, beside the same model in torch and JAX."""

import copy
import os
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
import torch

from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import one_thread, timed
from pelican_lib.bench.training import work
from pelican_lib.bench.training_costs import operations
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.experiments.calcutec.ablations import DEPTH_2
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.training import models
from pelican_lib.training.data import Sequences
from pelican_lib.training.learner import Learner
from pelican_lib.training.settings import TrainingSettings

LENGTH = 384  # longer documents are cut to one length, so that no side pads or compiles twice
ROUNDS = 5  # the methods take turns, a step each, after one step that isn't timed
PEER_PASSES = (1, 4)  # rows in one of JAX's passes; the better count stands
OURS = "our kernel"

Step = Callable[[np.ndarray], float]


def measure() -> Measurement:
    """The benchmark at its full size."""
    settings = STUDY.settings_for(DEPTH_2).replace(documents=500, validation_share=0.01)
    data, _ = work(settings)
    starts = data.offsets[:-1][data.lengths > LENGTH][: (ROUNDS + 1) * settings.batch_size]
    rows = data.tokens[starts[:, None] + np.arange(LENGTH + 1)].astype(np.int32)
    batches = rows.reshape(ROUNDS + 1, settings.batch_size, -1)
    return compare(settings, batches, len(make_world(settings).vocabulary))


@one_thread()
def compare(
    settings: TrainingSettings,
    batches: np.ndarray,
    vocabulary_size: int,
    peer_passes: Sequence[int] = PEER_PASSES,
) -> Measurement:
    """Every method learns from the same batches, and must find the same losses."""
    os.environ.update(JAX_PLATFORMS="cpu", PJRT_NPROC="1")
    try:
        from pelican_lib.bench import step_peer
    except ImportError as error:
        raise UnavailableError("This benchmark needs JAX, which the extra `bench` has.") from error

    settings = settings.replace(device="cpu", precision="fp32", learning_rate=0.01)
    settings = settings.replace(warmup_steps=0, decay_share=0, weight_decay=0)
    data, length = Sequences.from_lists(np.concatenate(batches).tolist()), batches.shape[2] - 1
    kernel, eager = (
        Learner(models.untrained(settings, vocabulary_size, length + 1, 0), settings) for _ in "12"
    )
    if not kernel.use_kernel(data):
        raise UnavailableError("This benchmark needs a C++ compiler.")
    numbers = np.arange(len(data)).reshape(batches.shape[:2])
    methods: dict[str, tuple[Step, np.ndarray]] = {
        OURS: (partial(kernel.step, data, step=0), numbers),
        "torch": (partial(eager.step, data, step=0), numbers),
    }
    for rounded in ("int16", "bf16"):  # neither builds without its instructions
        if (each := Learner(copy.deepcopy(eager.model), settings)).use_kernel(data, rounded):
            methods[f"{OURS}, in {rounded}"] = partial(each.step, data, step=0), numbers
    for count in peer_passes:
        methods[f"JAX, in passes of {count}"] = step_peer.trainer(eager.model, 0.01, count), batches

    square = np.random.default_rng(0).random((1024, 1024), dtype=np.float32)
    tensor = torch.from_numpy(square)
    products = lambda: square @ square, lambda: tensor @ tensor, step_peer.multiplier(square)
    rows, quickest = [], np.inf
    for turn in range(len(batches)):
        for name, (step, inputs) in methods.items():
            rows.append((name, turn, *timed(partial(step, inputs[turn]))))
        quickest = min(quickest, *(timed(product)[1] for product in 3 * products))
    rounds = pd.DataFrame(rows, columns=["method", "round", "loss", "cpu_seconds"])
    if (apart := rounds.groupby("round")["loss"].agg(np.ptp).max()) > 1e-3:
        raise PelicanError(f"The methods' losses differ by {apart:.2g}.")

    seconds = rounds[rounds["round"] > 0].groupby("method", sort=False)["cpu_seconds"]
    tokens, peak = batches.shape[1] * length, 2 * 1024**3 / quickest
    needed = batches.shape[1] * operations(eager.model, length)
    steps = pd.DataFrame(
        {
            "tokens_per_second": tokens / seconds.median(),
            "slowest": tokens / seconds.max(),
            "fastest": tokens / seconds.min(),
            "share_of_peak": needed / seconds.median() / peak,
        }
    )
    cost = 1e6 / steps["tokens_per_second"]
    return Measurement(
        ours=cost[OURS],
        peer=cost.filter(like="JAX").min(),
        peer_name="JAX",
        unit="CPU s for a million tokens",
        fingerprint=data.fingerprint(),
        facts={
            "parameters": eager.model.num_parameters(),
            "peak_gflops": peak / 1e9,
            "share_of_peak": steps["share_of_peak"][OURS],
            "peer_version": step_peer.jax.__version__,
        },
        tables={"steps": steps.reset_index(), "rounds": rounds},
    )
