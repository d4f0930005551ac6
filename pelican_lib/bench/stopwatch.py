"""Time a model on one thread, and see which of its parts take the time."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import pandas as pd
import torch
from torch import nn

# The end of a module's class name says which part it is.
PARTS = {
    "linear layers": ("Linear", "Conv1D"),
    "attention": ("Attention",),
    "activation": ("GELU", "Activation", "SiLU"),
    "normalisation": ("Norm",),
}


@contextmanager
def one_thread() -> Iterator[None]:
    """With one thread, processor time measures work, and no time spent waiting for others."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def timed(work: Callable[[], object]) -> tuple[object, float]:
    """What ``work`` returns, and the processor's seconds that it took."""
    started = time.process_time()
    return work(), time.process_time() - started


class Stopwatch:
    """Times a block. Each moment counts for the innermost watched part that is running."""

    def __init__(self, method: str) -> None:
        self.method = method
        self.parts: dict[str, float] = dict.fromkeys([*PARTS, "output layer", "other"], 0.0)
        self.tokens: Counter[str] = Counter()
        self._running = ["other"]
        self._hooks = ExitStack()

    def __enter__(self) -> Self:
        self._wall, self._lap = time.perf_counter(), time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        self._charge()
        self.seconds = time.perf_counter() - self._wall
        self.cpu_seconds = sum(self.parts.values())
        self._hooks.close()

    def watch(self, model: Any) -> None:
        """Split the time by this model's parts, and count the tokens at its two ends."""
        head = model.get_output_embeddings()
        for module in model.modules():
            kinds = [part for part, ends in PARTS.items() if type(module).__name__.endswith(ends)]
            if kinds:
                self._time(module, "output layer" if module is head else kinds[0])
        self._count(model.get_input_embeddings(), "tokens_read")
        self._count(head, "tokens_predicted")

    def scale(self, factor: float) -> None:
        """Let a finished block that did a sample of the work stand for all of it."""
        self.seconds, self.cpu_seconds = factor * self.seconds, factor * self.cpu_seconds
        self.parts = {part: factor * seconds for part, seconds in self.parts.items()}
        self.tokens = Counter({name: round(factor * count) for name, count in self.tokens.items()})

    def row(self) -> dict[str, Any]:
        """A line of the table ``methods``."""
        times = {"cpu_seconds": self.cpu_seconds, "seconds": self.seconds}
        return {"method": self.method, **times, **self.tokens}

    def _time(self, module: nn.Module, part: str) -> None:
        def start(*_: object) -> None:
            self._charge()
            self._running.append(part)

        def stop(*_: object) -> None:
            self._charge()
            self._running.pop()

        self._hooks.enter_context(module.register_forward_pre_hook(start))
        self._hooks.enter_context(module.register_forward_hook(stop))

    def _count(self, module: nn.Module, name: str) -> None:
        def count(_: nn.Module, inputs: Any, output: torch.Tensor) -> None:
            self.tokens[name] += output.shape[:-1].numel()

        self._hooks.enter_context(module.register_forward_hook(count))

    def _charge(self) -> None:
        now = time.process_time()
        self.parts[self._running[-1]] += now - self._lap
        self._lap = now


def parts_table(watches: list[Stopwatch]) -> pd.DataFrame:
    """Where each method's time goes."""
    rows = [(watch.method, *part) for watch in watches for part in watch.parts.items()]
    return pd.DataFrame(rows, columns=["method", "part", "cpu_seconds"])
