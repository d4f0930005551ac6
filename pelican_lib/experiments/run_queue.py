"""Run many ``pelican run`` commands: on this machine's cores, on its GPUs, or on Slurm."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from joblib import cpu_count  # unlike os.cpu_count, it heeds affinity and a cgroup's quota

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import runs_root
from pelican_lib.progress import progress
from pelican_lib.settings import ExperimentSettings


class Job(NamedTuple):
    """One run. ``label`` names it if it fails, and ``replace`` gives up the folder's record."""

    label: str
    settings: ExperimentSettings
    folder: Path
    replace: bool = False

    def command(self) -> list[str]:
        """The run's command, for this very Python."""
        _, *arguments = shlex.split(self.settings.command())
        arguments.append(f"--out={self.folder}")
        if self.replace:
            arguments.append("--replace")
        return [sys.executable, "-m", "pelican_lib", *arguments]


def run(
    jobs: Sequence[Job], workers: int | None = None, slurm: Mapping[str, str] | None = None
) -> None:
    """Do every job in a process of its own. One that fails doesn't stop the rest.

    Args:
        jobs: The runs.
        workers: The most runs at a time: by default one to a GPU, or else one to a core.
        slurm: Options of ``sbatch``. With any, the runs go to the cluster.

    Raises:
        PelicanError: After the last run, with the cause of each failure.
    """
    if not jobs:
        return
    endings = _on_slurm(jobs, workers, slurm) if slurm else _here(jobs, workers)
    causes = list(progress(endings, "Runs", total=len(jobs)))
    failures = [f"{job.label}: {cause}" for job, cause in zip(jobs, causes, strict=True) if cause]
    if failures:
        heading = f"{len(failures)} of {len(jobs)} runs failed. The others are kept."
        raise PelicanError("\n".join([heading, *failures]))


def _here(jobs: Sequence[Job], workers: int | None) -> Iterator[str]:
    gpus = _gpus(jobs)
    workers = min(workers or len(gpus) or cpu_count(), len(jobs))
    free: SimpleQueue[str | None] = SimpleQueue()  # each worker's GPU, while it has no run
    for worker in range(workers):
        free.put(gpus[worker % len(gpus)] if gpus else None)

    def attempt(job: Job) -> str:
        gpu = free.get()
        try:
            return _attempt(job.command(), workers, gpu)
        finally:
            free.put(gpu)

    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(attempt, jobs)


def _gpus(jobs: Sequence[Job]) -> list[str]:
    if all(getattr(job.settings, "device", "cpu") == "cpu" for job in jobs):
        return []
    from pelican_lib import hardware  # it loads torch

    return hardware.visible_gpus()


def _on_slurm(
    jobs: Sequence[Job], workers: int | None, options: Mapping[str, str]
) -> Iterator[str]:
    """One job array, which is cancelled if we stop waiting for it."""
    try:
        import submitit
    except ImportError:
        raise PelicanError("--slurm needs submitit: pip install 'pelican-lib[slurm]'.") from None
    others, logs = dict(options), runs_root() / "slurm"
    if not (minutes := others.pop("time", "")).isdecimal():
        raise PelicanError("Give each run's limit in minutes, as in --slurm time=120.")
    try:
        executor = submitit.SlurmExecutor(logs)
        executor.update_parameters(
            job_name="pelican",
            time=int(minutes),
            array_parallelism=workers or len(jobs),
            additional_parameters=others,
        )
        submitted = executor.map_array(_attempt, [job.command() for job in jobs])
    except (RuntimeError, OSError) as error:
        raise PelicanError(f"Slurm didn't take the runs: {error}") from None
    try:
        for each in submitted:
            if each.exception():
                yield f"Slurm's job {each.job_id} was cut short. Its logs are in {logs}."
            else:
                yield each.result()
    finally:
        for each in submitted:
            if not each.done():
                each.cancel(check=False)


def _attempt(command: list[str], workers: int = 1, gpu: str | None = None) -> str:
    """Run a command on its share of the cores. Returns why it failed, or else nothing."""
    environment = dict(os.environ)
    environment.setdefault("OMP_NUM_THREADS", str(max(1, cpu_count() // workers)))
    if gpu is not None:
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    process = subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace", check=False
    )
    if not process.returncode:
        return ""
    return process.stderr.strip().rpartition("\n")[2] or f"status {process.returncode}"
