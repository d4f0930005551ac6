"""Sort records into variants. Runs that differ only in their seeds are one variant."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, sweeps
from pelican_lib.records import Record, load_record, open_record

Runs = Record | str | Path | Iterable["Runs"]

SEEDS = ("seed", "world_seed", "corpus_seed", "model_seed")
# These change the speed, the rounding or what is kept. A profile is only a set of defaults.
NO_MATTER = {"profile", "device", "workers", "compile", "micro_batch_tokens", "concurrency"}
NO_MATTER |= {"save_model", "keep_checkpoints", "max_requests"}
NO_MATTER |= {"arms", "variants"}  # a comparison tells them apart within a run
_MODEL_FACTS = ("model_revision", "revision", "served")


def gather(runs: Runs) -> list[Record]:
    """The records that some names and folders stand for. A sweep's folder stands for all in it."""
    if isinstance(runs, Record):
        return [runs]
    if isinstance(runs, str | Path):
        folder = Path(runs).expanduser()
        inner = [] if (folder / "record.json").exists() else sweeps.runs_in(folder)
        return [load_record(path) for path in inner] or [open_record(str(runs))]
    return [*{r.folder.resolve(): r for each in runs for r in gather(each)}.values()]


def seed_of(record: Record) -> str:
    """All of a run's seeds, each after its default has been applied."""
    values = record.settings
    return " ".join(str(values["seed"] if values.get(n) is None else values[n]) for n in SEEDS[1:])


def settings_of(record: Record) -> dict[str, Any]:
    """An older record lacks the newer settings, and is given the values that they had then."""
    try:
        kind = catalogue.part(record.experiment, "settings").Settings
        return kind.stored(record.settings).model_dump(mode="json")
    except PelicanError:
        return record.settings


def differences(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names whose values are not all the same."""
    names = dict.fromkeys(name for each in settings for name in each)
    return [name for name in names if any(x.get(name) != settings[0].get(name) for x in settings)]


def variants(runs: Sequence[Runs], named: Mapping[str, Runs]) -> dict[str, list[Record]]:
    """The variants in the order given: those found among ``runs``, and then the ``named`` ones."""
    found = _pool(gather(runs))
    for name, each in named.items():
        if name in found:
            raise PelicanError(f"Two variants are called {name!r}. Choose another keyword.")
        found[name] = gather(each)
        _check_one_variant(name, found[name])
    return found


def _check_one_variant(name: str, records: Sequence[Record]) -> None:
    if varied := differences([_identity(record) for record in records]):
        raise PelicanError(
            f"The runs of {name!r} differ in {', '.join(varied)}, so they aren't seeds of one "
            "variant. Give each variant its own keyword, or none."
        )
    if not records or _overlap(records):
        raise PelicanError(f"The runs of {name!r} must be one or more, with a seed each.")


def _pool(records: Sequence[Record]) -> dict[str, list[Record]]:
    groups: list[tuple[dict[str, Any], list[Record]]] = []
    for record in records:
        key = _identity(record)
        alike = (runs for other, runs in groups if other == key)
        if group := next((x for x in alike if not _overlap([*x, record])), None):
            group.append(record)
        else:
            groups.append((key, [record]))
    names = _names([runs[0] for _, runs in groups])
    return {name: runs for name, (_, runs) in zip(names, groups, strict=True)}


def _names(records: Sequence[Record]) -> list[str]:
    """The one or two settings in which the runs differ, or else their folders."""
    settings = [settings_of(record) for record in records]
    varied = [name for name in differences(settings) if name not in SEEDS]
    that_matter = differences([_identity(record) for record in records])
    varied = [name for name in varied if name in that_matter] if that_matter else varied
    choices = [[record.folder.name for record in records], [str(r.folder) for r in records]]
    if 0 < len(varied) <= 2:
        choices.insert(0, [", ".join(f"{n}={_short(x.get(n))}" for n in varied) for x in settings])
    return next(each for each in choices if len(set(each)) == len(records))


def _overlap(records: Sequence[Record]) -> bool:
    """Whether two of the runs have the same arm with the same seeds."""
    pairs = [(seed_of(record), arm) for record in records for arm in {*record.arms} or {""}]
    return len(set(pairs)) < len(pairs)


def _identity(record: Record) -> dict[str, Any]:
    """All that can change a run's results, but for its seeds."""
    values, ignored = settings_of(record), {*SEEDS, *NO_MATTER}
    if not values.get("patience"):  # then evaluations only draw the curve, and never end a run
        ignored.add("eval_every")
    kept = {name: value for name, value in values.items() if name not in ignored}
    inputs = {f"the content of {n}": mark for n, mark in record.facts.get("inputs", {}).items()}
    weights = [record.facts[name] for name in _MODEL_FACTS if record.facts.get(name)]
    return kept | inputs | {"the model's weights": weights}


def _short(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
