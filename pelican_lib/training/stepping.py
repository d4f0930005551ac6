"""Take the steps between two evaluations: one by one on a CPU, and without waiting on a GPU."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from pelican_lib.training import turns
from pelican_lib.training.data import Sequences
from pelican_lib.training.feed import Feed
from pelican_lib.training.learner import Learner
from pelican_lib.training.optimizers import rate_share

WARM_UP = 2  # ordinary steps, in which torch makes all that it makes only once
AHEAD = 2  # steps that are queued on the GPU at a time
_thread = threading.local()


class Steps:
    """Each batch is only as long as its own rows, which saves a CPU the padding."""

    def __init__(self, learner: Learner, data: Sequences, seed: int) -> None:
        self.learner, self.data, self.seed = learner, data, seed

    def compile(self) -> None:
        """Compile the model for these batches."""
        self.learner.compile(self.data)

    def take(self, rows: np.ndarray, first: int, tick: Callable[[], object]) -> list[float]:
        """Learn from each line of ``rows``, from step ``first`` on. Returns the losses."""
        losses = []
        for step, batch in enumerate(rows, first):
            turns.check_interrupt()
            torch.manual_seed(self.dropout_seed(step))
            losses.append(self.learner.step(self.data, batch, step))
            tick()
            if not math.isfinite(losses[-1]):
                break
        return losses

    def dropout_seed(self, step: int) -> int:
        """It depends on the step, so that a resumed run draws what an unbroken one would."""
        stream = [self.seed, step, self.learner.group.process_index, 1]
        return int(np.random.default_rng(stream).integers(2**63))

    def close(self) -> None:
        """Free what the steps held."""


class GpuSteps(Steps):
    """The rows, rates and losses of a whole stretch lie on the GPU, and a cursor walks over them.

    So a step needs nothing from Python, and where the recipe allows, it is captured once as a CUDA
    graph. Replaying that costs one call in place of a thousand.
    """

    def __init__(self, learner: Learner, data: Sequences, seed: int) -> None:
        super().__init__(learner, data, seed)
        settings, device, group = learner.settings, learner.device, learner.group
        self.own = slice(group.process_index, None, group.num_processes)
        size = -(-settings.batch_size // group.num_processes)
        self.feed = Feed(data, size, learner.max_tokens, device)
        most = min(settings.eval_every, settings.steps)
        self.plan = torch.zeros(most, self.feed.passes, self.feed.rows, device=device).long()
        self.shares, self.losses = (torch.zeros(most, device=device) for _ in range(2))
        self.cursor = torch.zeros(1, dtype=torch.long, device=device)
        self.generator = torch.Generator(device)
        self.capturable = learner.recipe.capturable and group.num_processes == 1
        self.graph: torch.cuda.CUDAGraph | None = None
        self.taken = 0

    def compile(self) -> None:
        self.learner.compile_for(self.feed.batch(self.plan[0, 0]), dynamic=False)

    def take(self, rows: np.ndarray, first: int, tick: Callable[[], object]) -> list[float]:
        count, settings = len(rows), self.learner.settings
        self.plan[:count] = self.feed.lay_out(rows[:, self.own])
        shares = [rate_share(first + i, settings) for i in range(count)]
        self.shares[:count] = torch.tensor(shares)
        self.cursor.zero_()
        self.generator.manual_seed(self.dropout_seed(first))
        left = count
        with self._own_stream():
            with self._own_generator():
                while left and (self.taken < WARM_UP or not self.capturable):
                    turns.check_interrupt()
                    # Most of torch's optimizers refuse a rate that lies on the GPU.
                    self._step(None if self.capturable else shares[count - left])
                    self.taken, left = self.taken + 1, left - 1
                    tick()
                if left and self.graph is None:
                    self.graph = self._capture()
            with turns.waiting():
                self._replay(left, tick)
        return self.losses[:count].tolist()

    def close(self) -> None:
        self.graph = None  # now, and not whenever the collector runs, which may be in a capture

    def _step(self, share: float | None = None) -> None:
        batches = [self.feed.batch(rows) for rows in self.plan[self.cursor][0]]
        loss = self.learner.update(batches, self.shares[self.cursor][0] if share is None else share)
        self.losses.index_copy_(0, self.cursor, loss[None])
        self.cursor += 1

    def _capture(self) -> torch.cuda.CUDAGraph:
        for optimizer in self.learner.optimizers:
            for group in optimizer.param_groups:
                group["capturable"] = True
        torch.cuda.empty_cache()  # a graph has memory of its own, and can free none while it grows
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(capture_error_mode="thread_local")  # other runs go on replaying
        try:
            self._step()
        finally:
            graph.capture_end()
        return graph

    def _replay(self, count: int, tick: Callable[[], object]) -> None:
        queued: deque[torch.cuda.Event] = deque()
        for left in reversed(range(count)):
            assert self.graph is not None
            turns.check_interrupt()
            self.graph.replay()
            queued.append(torch.cuda.Event(blocking=True))
            queued[-1].record()
            while len(queued) > min(AHEAD, left):
                queued.popleft().synchronize()
                tick()

    @contextmanager
    def _own_stream(self) -> Iterator[None]:
        if not hasattr(_thread, "stream"):
            _thread.stream = torch.cuda.Stream(self.learner.device)
        _thread.stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(_thread.stream):
                yield
        finally:
            _thread.stream.synchronize()

    @contextmanager
    def _own_generator(self) -> Iterator[None]:
        """Dropout draws from this run's generator, and so will a graph captured in the block."""
        default = torch.cuda.default_generators[torch.cuda.current_device()]
        shared = default.graphsafe_get_state()
        default.graphsafe_set_state(self.generator)
        try:
            yield
        finally:
            default.graphsafe_set_state(shared)


def steps_for(learner: Learner, data: Sequences, seed: int) -> Steps:
    """The way of stepping that suits the learner's device."""
    return (GpuSteps if learner.device.type == "cuda" else Steps)(learner, data, seed)
