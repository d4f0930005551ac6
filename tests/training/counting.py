"""A toy run for tests to start as a program: counting.py RESULT [KEY=VALUE]...

With KILL_AT=N in the environment the process kills itself inside its Nth write of a state.
"""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np

from pelican_lib.settings import parse_assignments
from pelican_lib.training import checkpoints, learner, loop
from pelican_lib.training.data import Sequences
from pelican_lib.training.settings import TrainingSettings

TINY = {"width": 16, "layers": 1, "steps": 12, "eval_every": 4, "warmup_steps": 2, "device": "cpu"}


def sequences(count, seed):
    """Each sequence counts up modulo 10, so all but its first token can be predicted."""
    rng = np.random.default_rng(seed)
    rows = [(rng.integers(10) + np.arange(rng.integers(3, 12))) % 10 for _ in range(count)]
    return Sequences.from_lists(rows)


def run(seed=0, evaluate=None, start_from=None, evaluate_key="same", **changes):
    return loop.train(
        TrainingSettings(**TINY | changes),
        sequences(30, 0),
        sequences(9, 1),
        vocabulary_size=10,
        context=16,
        seed=seed,
        evaluate=evaluate,
        evaluate_key=evaluate_key,
        start_from=start_from,
    )


def kill_inside_write(number):
    save, calls = checkpoints.save_file, []

    def save_and_die(tensors, path, metadata):
        save(tensors, path, metadata=metadata)
        calls.append(path)
        if len(calls) == number:
            os.truncate(path, 100)
            os.kill(os.getpid(), signal.SIGKILL)

    checkpoints.save_file = save_and_die


if __name__ == "__main__":
    kill_inside_write(int(os.environ.get("KILL_AT", 0)))
    settings = parse_assignments(sys.argv[2:])
    losses = run(**settings).history.validation_loss.tolist()
    group, _ = learner.processes(TrainingSettings(device="cpu"))
    if group.is_main_process:
        Path(sys.argv[1]).write_text(
            json.dumps({"losses": losses, "processes": group.num_processes})
        )
