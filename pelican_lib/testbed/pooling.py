"""Sort records into variants. Runs that differ only in their seeds are one variant."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, sweeps
from pelican_lib.records import Record, load_record, open_record

Runs = Record | str | Path | Iterable["Runs"]

SEEDS = ("seed", "world_seed", "corpus_seed", "model_seed")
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
    settings = [record.settings for record in records]
    varied = [name for name in differences(settings) if name not in SEEDS]
    that_matter = differences([_identity(record) for record in records])
    varied = [name for name in varied if name in that_matter] if that_matter else varied
    choices = [[record.folder.name for record in records], [str(r.folder) for r in records]]
    if 0 < len(varied) <= 2:
        choices.insert(0, [", ".join(f"{n}={_short(x.get(n))}" for n in varied) for x in settings])
    return next(each for each in choices if len(set(each)) == len(records))


def _overlap(records: Sequence[Record]) -> bool:
    """Whether two of the runs have the same part, such as an arm, with the same seeds."""
    pairs = [
        (seed_of(record), part)
        for record in records
        for part in set(catalogue.settings_of(record).parts())
    ]
    return len(set(pairs)) < len(pairs)


def _identity(record: Record) -> dict[str, Any]:
    """All that can change a run's results, but for its seeds."""
    values = catalogue.settings_of(record).essentials()
    kept = {name: value for name, value in values.items() if name not in SEEDS}
    kept["precision"] = record.settings.get("precision")
    inputs = {f"the content of {n}": mark for n, mark in record.facts.get("inputs", {}).items()}
    weights = [record.facts[name] for name in _MODEL_FACTS if record.facts.get(name)]
    return kept | inputs | {"the model's weights": weights}


def _short(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
