"""Train until chain of thought works in the small Calcutec world, beside transformers' Trainer."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from pelican_lib.bench import training_costs
from pelican_lib.bench.result import Measurement
from pelican_lib.bench.stopwatch import one_thread
from pelican_lib.bench.training_peer import train_peer
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec.data import make_corpus, training_count, truncate
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec.stages.fitting import probe
from pelican_lib.files.storage import digest
from pelican_lib.training import loop, models
from pelican_lib.training.data import Sequences
from pelican_lib.training.learner import Learner

PEER = "transformers Trainer"
PEER_RATES = (3e-3, 1e-3, 1e-2)
PEER_ALLOWANCE = 5  # times our time; a peer that is stopped there makes the ratio a lower bound
GOAL = 0.7


def race_settings() -> Settings:
    """Neither side knows when it will finish, so both hold their rate level after the warm-up."""
    schedule = {"steps": 20_000, "decay_share": 0, "warmup_steps": 50, "eval_every": 50}
    optimizer = {"batch_size": 8, "learning_rate": 0.01, "weight_decay": 0}
    model = {"width": 64, "layers": 4, "heads": 2, "window": 8}
    hardware = {"device": "cpu", "precision": "fp32", "compile": False}
    corpus = {"documents": 40_000, "validation_share": 0.002}
    return Settings(**schedule | optimizer | model | hardware | corpus)


def work(settings: Settings) -> tuple[Sequences, Sequences]:
    """The documents for training and for validation."""
    corpus = make_corpus(settings)
    parts = truncate(corpus, settings.context).split(training_count(settings, corpus))
    data, validation = (Sequences(part.tokens, part.offsets) for part in parts)
    return data, validation


def measure() -> Measurement:
    """The benchmark at its full size."""
    return compare(race_settings(), GOAL)


@one_thread()
def compare(settings: Settings, goal: float) -> Measurement:
    """Time each side to the loss at which our accuracy reaches ``goal``. Evaluation isn't timed."""
    data, validation = work(settings)
    size = len(make_world(settings).vocabulary)
    model = models.initial(settings, size, settings.context, settings.seed)
    with tempfile.TemporaryDirectory() as folder:
        history = loop.fit(
            Learner(model, settings),
            data,
            validation,
            settings.seed,
            partial(probe, settings=settings),
            Path(folder),
            until=lambda rows: bool(rows) and rows[-1]["chain"] >= goal,
        )
    ours = history[-1]
    if ours["chain"] < goal:
        raise PelicanError(f"Our chain of thought ended at {ours['chain']:.0%}, below {goal:.0%}.")
    costs = training_costs.measure(settings, data, size)

    target, best, curves = ours["validation_loss"], PEER_ALLOWANCE * ours["cpu_seconds"], []
    for rate in PEER_RATES:  # a rate that has used the best one's time can no longer win
        curve = train_peer(settings, data, validation, size, rate, target, best)
        curves.append(curve.assign(method=PEER, learning_rate=rate))
        best = min(best, curve.cpu_seconds.iloc[-1])
    peers = pd.concat(curves)
    arrived = peers[(peers.validation_loss <= target) & (peers.cpu_seconds <= best)]
    own = pd.DataFrame(history).assign(method="ours", learning_rate=settings.learning_rate)
    peer_model = models.untrained(settings.replace(recipe="paper"), size, settings.context, 0)
    return Measurement(
        ours=ours["cpu_seconds"],
        peer=best,
        peer_name=PEER,
        unit="CPU s",
        fingerprint=digest(data.fingerprint(), validation.fingerprint()),
        facts={
            "settings": settings.model_dump(mode="json"),
            "goal": goal,
            "target_loss": target,
            "peer_arrived": not arrived.empty,
            "parameters": model.num_parameters(),
            "peer_parameters": peer_model.num_parameters(),
        }
        | costs.facts,
        tables={"curves": pd.concat([own, peers])} | costs.tables,
    )
