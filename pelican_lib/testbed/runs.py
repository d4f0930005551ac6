"""Run an experiment from Python, for one seed or several."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.records import Record, check_vacant
from pelican_lib.settings import ExperimentSettings


def run(
    experiment: str,
    *,
    seeds: int | Iterable[int] | None = None,
    out: Path | str | None = None,
    replace: bool = False,
    **values: Any,
) -> Record | list[Record]:
    """Record a run with these settings. A recipe, a task or a perturbation can be the object.

    ``seeds`` is a list, or a count that starts at ``seed``. The result is then a list, and each
    record has a folder ``seed-N`` in ``out``. On a GPU they train side by side.
    """
    settings, folder = catalogue.settings_for(experiment, values), out and Path(out).expanduser()
    if seeds is None:
        return catalogue.run(settings, folder or None, replace=replace)
    numbers = range(settings.seed, settings.seed + seeds) if isinstance(seeds, int) else [*seeds]
    if not 0 < len(numbers) <= 1000:
        raise PelicanError(f"Give from 1 to 1,000 'seeds', not {seeds!r}.")
    jobs = []
    for seed in dict.fromkeys(numbers):
        each, target = settings.replace(seed=seed), folder / f"seed-{seed}" if folder else None
        if target and not replace:
            check_vacant(target, each)
        jobs.append(partial(catalogue.run, each, target))
    if not _shares_a_gpu(settings):
        return [job() for job in jobs]
    from pelican_lib.training import turns

    return [future.result() for future in turns.together(jobs)]


def examine(model: Any, *, out: Path | str | None = None, **values: Any) -> Record:
    """Give the Calcutec exam to a transformers model, or to a function from tokens to logits."""
    settings, folder = catalogue.settings_for("calcutec", values), out and Path(out).expanduser()
    if folder and (folder / "record.json").exists():
        raise PelicanError(f"{folder} holds a record already. Name another folder.")
    return catalogue.part("calcutec", "stages").examine(settings, model, folder or None)


def _shares_a_gpu(settings: ExperimentSettings) -> bool:
    """The paper's own models fill a GPU alone."""
    if "recipe" not in settings.PLUGINS or settings.profile == "paper":
        return False
    from pelican_lib.hardware import choose_device

    return choose_device(getattr(settings, "device", "cpu")).type == "cuda"
