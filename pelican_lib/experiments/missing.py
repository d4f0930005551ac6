"""``pelican study``: list the runs that a study plans and lacks, and make them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, run_queue
from pelican_lib.studies.study import Study


def describe(experiment: str, variants: Sequence[str] = ()) -> str:
    """Each variant's recorded and planned seeds, and the commands of its missing runs."""
    study, lines = catalogue.find(experiment).study, []
    for name in _chosen(study, variants):
        variant = study.variant(name)
        seeds = sorted({study.seed_of(name, record) for record in study.runs(name)})
        recorded = ", ".join(map(str, seeds)) or "none"
        lines.append(f"{name}: {variant.label}")
        lines.append(f"  seeds planned: {variant.seeds}; recorded: {recorded}")
        lines += [f"  {command}" for command in study.missing(name)]
    return "\n".join(lines)


def run(
    experiment: str,
    variants: Sequence[str],
    out: Path,
    workers: int | None = None,
    slurm: Mapping[str, str] | None = None,
) -> None:
    """Record in ``out`` the planned runs that are neither there nor shipped.

    From here on, ``out`` is this process's ``PELICAN_RECORDS``.
    """
    study = catalogue.find(experiment).study
    chosen = _chosen(study, variants)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PelicanError(f"Can't record in {out}: {error.strerror}.") from error
    os.environ["PELICAN_RECORDS"] = str(out.resolve())
    jobs = [
        run_queue.Job(folder, settings, out / folder)
        for name in chosen
        for folder, settings in study.missing_runs(name).items()
    ]
    run_queue.run(jobs, workers, slurm)


def _chosen(study: Study, variants: Sequence[str]) -> list[str]:
    for name in variants:
        study.variant(name)  # it refuses a wrong name
    return list(dict.fromkeys(variants or study.variants))
