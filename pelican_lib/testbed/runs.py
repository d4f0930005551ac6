"""Run an experiment from Python, for one seed or several."""

import itertools
from collections.abc import Iterable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from pelican_lib.calcutec.world import DECIDED_BY
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.records import Record
from pelican_lib.records.writing import check_destination
from pelican_lib.settings import ExperimentSettings
from pelican_lib.testbed import registry

MOST_SEEDS = 1000


def run(
    experiment: str,
    *,
    seeds: int | Iterable[int] | None = None,
    out: Path | str | None = None,
    replace: bool = False,
    **values: Any,
) -> Record | list[Record]:
    """Run an experiment, or resume it, and record the result.

    Args:
        experiment: One of the names that ``pelican run --list`` shows.
        seeds: A list, or a count that starts at the setting ``seed``. On a GPU they train side
            by side.
        out: The record's folder: by default one under ``PELICAN_RUNS``. With ``seeds``, each
            record has a folder ``seed-N`` in it.
        replace: Whether ``out`` may lose the record of another run.
        **values: The experiment's settings. A recipe, a task or a perturbation can be the object.

    Returns:
        The run's record, or with ``seeds`` a list of them.

    Raises:
        PelicanError: If a setting is wrong, or the run would destroy something in ``out``.

    Example:
        >>> import pelican_lib as pelican
        >>> records = pelican.run("arithmetic", profile="smoke", arms="multi-step", seeds=2)
        >>> [record.settings["seed"] for record in records]
        [0, 1]
    """
    settings, folder = catalogue.settings_for(experiment, values), out and Path(out).expanduser()
    if seeds is None:
        return catalogue.run(settings, folder or None, replace=replace)
    runs = [settings.replace(seed=seed) for seed in _seeds(seeds, settings.seed)]
    jobs = []
    for each in dict.fromkeys(runs):
        target = folder / f"seed-{each.seed}" if folder else None
        catalogue.check_out(each, target, replace=replace)
        jobs.append(partial(catalogue.run, each, target, replace=replace))
    if not _shares_a_gpu(settings):
        return [job() for job in jobs]
    from pelican_lib.training import turns

    return [future.result() for future in turns.together(jobs)]


def examine(model: Any, *, out: Path | str | None = None, **values: Any) -> Record:
    """Give the Calcutec exam to a model, and record it.

    Args:
        model: What ``load`` gives, which is examined in its own world. Or a transformers model,
            or a function from token ids of shape ``[1, length]`` to an array whose last row is
            the next token's logits. For those, the settings name the world.
        out: The record's folder: by default one under ``PELICAN_RUNS``.
        **values: Settings of the experiment ``calcutec``.

    Returns:
        A record, which ``compare`` takes as it does a run's.

    Raises:
        PelicanError: If the model is known to be of another world, or ``out`` holds a record.

    Example:
        >>> import pelican_lib as pelican
        >>> model = pelican.load(pelican.run("calcutec", profile="smoke").folder)
        >>> record = pelican.examine(model, profile="smoke")
        >>> "outcomes" in record.tables
        True
    """
    from pelican_lib.testbed.model import Model

    source: Record | None
    if isinstance(model, Model):
        source, model = model.record, model.network
        own = _world_of(source)
        values = own | {"bayes_kinds": source.settings.get("bayes_kinds")} | values
    else:
        source = registry.record_beside(getattr(model, "name_or_path", ""))
    if not callable(model):
        raise PelicanError(f"Can't examine {model!r:.80}. Give a model, or a function of tokens.")
    settings, folder = catalogue.settings_for("calcutec", values), out and Path(out).expanduser()
    if source:
        _check_world(source, settings)
    if folder:
        if (folder / "record.json").exists():
            raise PelicanError(f"{folder} holds a record already. Name another folder.")
        check_destination(folder)
    return catalogue.find("calcutec").stages.examine(settings, model, folder or None)


def _world_of(source: Record) -> dict[str, Any]:
    if source.experiment != "calcutec":
        raise PelicanError(f"The exam is for models of Calcutec, not of {source.experiment}.")
    return _world(catalogue.settings_of(source))


def _world(settings: Any) -> dict[str, Any]:
    """The settings that decide the rules and the vocabulary."""
    values = {name: getattr(settings, name) for name in (*DECIDED_BY, "pronoun_weights")}
    return values | {"world_seed": settings.seed_of("world")}


def _check_world(source: Record, settings: ExperimentSettings) -> None:
    asked = _world(settings)
    for name, value in _world_of(source).items():
        if value != asked[name]:
            raise PelicanError(
                f"The model of {source.folder.name} was trained in a world with {name}={value}, "
                f"and this exam is from one with {name}={asked[name]}. "
                "examine(load(...)) sets the exam of the model's own world."
            )


def _seeds(seeds: object, first: int) -> list[Any]:
    """The settings check each seed later."""
    if isinstance(seeds, Integral) and not isinstance(seeds, bool):
        seeds = range(first, first + int(seeds))
    if isinstance(seeds, str | bytes) or not isinstance(seeds, Iterable):
        raise PelicanError(f"'seeds' is a count or a list of whole numbers, not {seeds!r}.")
    numbers = [*itertools.islice(seeds, MOST_SEEDS + 1)]
    if not 0 < len(numbers) <= MOST_SEEDS:
        raise PelicanError(f"Give from 1 to {MOST_SEEDS:,} 'seeds'.")
    return numbers


def _shares_a_gpu(settings: ExperimentSettings) -> bool:
    """The paper's own models fill a GPU alone."""
    if "recipe" not in settings.PLUGINS or settings.profile == "paper":
        return False
    from pelican_lib.hardware import choose_device

    return choose_device(getattr(settings, "device", "cpu")).type == "cuda"
