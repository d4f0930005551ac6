"""Where a training step's time goes, and how near it comes to the machine's peak."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch
from torch.profiler import ProfilerActivity, profile

from pelican_lib.bench.stopwatch import timed
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.training import models
from pelican_lib.training.data import Sequences, shuffled_rows
from pelican_lib.training.learner import Learner

STEPS = 20
ROUNDS = 3  # the variants take turns, and each keeps its best round


@dataclass(frozen=True)
class Costs:
    """Entries for the benchmark's record."""

    facts: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def measure(settings: Settings, data: Sequences, vocabulary_size: int) -> Costs:
    """Time the same steps as they are, compiled, and with torch's own Muon."""

    def learner() -> Learner:
        return Learner(models.untrained(settings, vocabulary_size, settings.context, 0), settings)

    variants = {"eager": learner(), "compiled": learner(), "eager, torch.optim.Muon": learner()}
    _, compiling = timed(lambda: variants["compiled"].compile(data))
    if not variants["compiled"].compiled:
        del variants["compiled"]
    _use_torch_muon(variants["eager, torch.optim.Muon"])
    order = shuffled_rows(len(data), settings.batch_size, 0)
    batches = [next(order) for _ in range(STEPS)]

    def take_steps(learner: Learner) -> Callable[[], object]:
        return lambda: [learner.step(data, rows, step) for step, rows in enumerate(batches)]

    jobs = {name: take_steps(each) for name, each in variants.items()}
    square = torch.randn(1024, 1024)
    jobs["peak"] = lambda: [square @ square for _ in range(STEPS)]
    rounds = pd.DataFrame({name: timed(f)[1] for name, f in jobs.items()} for _ in range(ROUNDS))
    seconds = rounds.min()
    peak = STEPS * 2 * 1024**3 / seconds.pop("peak")
    lengths = [int(length) - 1 for rows in batches for length in data.lengths[rows]]
    needed = sum(operations(variants["eager"].model, length) for length in lengths)
    steps = pd.DataFrame(
        {
            "method": seconds.index,
            "tokens_per_second": sum(lengths) / seconds.to_numpy(),
            "share_of_peak": needed / seconds.to_numpy() / peak,
        }
    )
    facts = {"peak_gflops": peak / 1e9, "compile_cpu_seconds": compiling}
    return Costs(facts, {"steps": steps, "parts": _parts(jobs["eager"])})


def operations(model: Any, length: int) -> int:
    """The floating-point operations that the matrix products of training need for a sequence.

    Padding, masked attention scores and the optimizer are overhead, and don't count.
    """
    config = model.config
    weights = sum(m.weight.numel() for m in model.modules() if isinstance(m, torch.nn.Linear))
    reach = [config.sliding_window if "sliding" in kind else length for kind in config.layer_types]
    pairs = sum(min(position + 1, most) for most in reach for position in range(length))
    return 6 * weights * length + 12 * config.hidden_size * pairs


def _use_torch_muon(learner: Learner) -> None:
    groups = learner.optimizers[0].param_groups
    kept = [{name: group[name] for name in ("params", "peak_lr")} for group in groups]
    learner.optimizers[0] = torch.optim.Muon(kept, weight_decay=0)


def _parts(work: Callable[[], object]) -> pd.DataFrame:
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        work()
    spent: Counter[str] = Counter()
    for event in profiler.events():
        spent[_part(event)] += event.self_cpu_time_total
    return pd.DataFrame(
        {"part": part, "share": value / spent.total()} for part, value in spent.most_common()
    )


def _part(event: Any) -> str:
    """An operation's part of the step, found from it and the operations that called it."""
    names = ""
    while event is not None:
        names, event = f"{names} {event.name}", event.cpu_parent
    parts = {"Optimizer": "optimizers", "_attention": "attention", "aten::mm": "linear layers"}
    return next((part for word, part in parts.items() if word in names), "elementwise and other")
