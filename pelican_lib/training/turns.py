"""Several runs in one process, so that small models fill a GPU together.

Separate processes would only take turns on the GPU. Here it is the Python code that takes turns,
since torch's seeds and compiler are global: a run lets the others go on while it waits.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

MOST_AT_ONCE = 30  # torch has 32 streams, and each run needs its own
_turn = threading.Lock()
_thread = threading.local()


def together(jobs: Sequence[Callable[[], T]], at_once: int = MOST_AT_ONCE) -> list[Future[T]]:
    """Do the jobs, some at once. Each future holds its job's result or its error."""
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # or streams share 8 queues
    workers, stop = max(1, min(at_once, MOST_AT_ONCE, len(jobs))), threading.Event()

    def in_turn(job: Callable[[], T]) -> T:
        _thread.company, _thread.stop = workers, stop
        with _turn:
            check_interrupt()
            return job()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)  # a step is shorter than Python's usual 5 ms between threads
    try:
        with ThreadPoolExecutor(workers) as pool:
            futures = [pool.submit(in_turn, job) for job in jobs]
            try:
                for future in futures:
                    future.exception()
            finally:
                stop.set()
        return futures
    finally:
        sys.setswitchinterval(interval)


def company() -> int:
    """How many runs may be sharing this process."""
    return getattr(_thread, "company", 1)


def check_interrupt() -> None:
    """Pass on a Ctrl-C, which Python gives to the main thread alone."""
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def waiting() -> Iterator[None]:
    """Let the other runs go on. The block must touch nothing that they share."""
    if not hasattr(_thread, "stop"):
        yield
        return
    _turn.release()
    try:
        yield
    finally:
        _turn.acquire()
