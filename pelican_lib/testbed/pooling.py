"""Sort records into variants. Runs that differ only in their seeds are one variant."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.records import Record, load_record, open_record

Runs = Record | str | Path | Iterable["Runs"]

SEEDS = ("seed", "world_seed", "corpus_seed", "model_seed")
# These change the speed, the rounding or what is kept. A profile is only a set of defaults.
NO_MATTER = {"profile", "device", "workers", "compile", "micro_batch_tokens", "concurrency"}
NO_MATTER |= {"save_model", "keep_checkpoints", "max_requests"}
NO_MATTER |= {"arms", "variants"}  # a comparison tells them apart within a run


def gather(runs: Runs) -> list[Record]:
    """The records that some names and folders stand for. A sweep's folder stands for all in it."""
    if isinstance(runs, Record):
        return [runs]
    if isinstance(runs, str | Path):
        folder = Path(runs).expanduser()
        inner = [] if (folder / "record.json").exists() else sorted(folder.glob("*/record.json"))
        return [load_record(path.parent) for path in inner] or [open_record(str(runs))]
    return [*{r.folder.resolve(): r for each in runs for r in gather(each)}.values()]


def seed_of(record: Record) -> str:
    """All of a run's seeds, each after its default has been applied."""
    values = record.settings
    return " ".join(str(values["seed"] if values.get(n) is None else values[n]) for n in SEEDS[1:])


def overlap(records: Sequence[Record]) -> bool:
    """Whether two of the runs have the same arm with the same seeds."""
    pairs = [(seed_of(record), arm) for record in records for arm in {*record.arms} or {""}]
    return len(set(pairs)) < len(pairs)


def pool(records: Sequence[Record]) -> dict[str, list[Record]]:
    """The variants in the order given, named by the settings in which they differ."""
    groups: list[tuple[dict[str, Any], list[Record]]] = []
    for record in records:
        key = _identity(record)
        alike = (runs for other, runs in groups if other == key)
        if group := next((x for x in alike if not overlap([*x, record])), None):
            group.append(record)
        else:
            groups.append((key, [record]))
    keys = [key for key, _ in groups]
    varied = [n for n in keys[0] if any(key.get(n) != keys[0][n] for key in keys) and n != "inputs"]
    choices = [
        [", ".join(f"{name}={_short(key.get(name))}" for name in varied) for key in keys],
        [runs[0].folder.name for _, runs in groups],
        [str(runs[0].folder) for _, runs in groups],
    ][not 0 < len(varied) <= 2 :]
    names = next(each for each in choices if len(set(each)) == len(groups))
    return {name: runs for name, (_, runs) in zip(names, groups, strict=True)}


def _identity(record: Record) -> dict[str, Any]:
    """An older record lacks the newer settings, and is given the values that they had then."""
    try:
        kind = catalogue.part(record.experiment, "settings").Settings
        values = kind.stored(record.settings).model_dump(mode="json")
    except PelicanError:
        values = record.settings
    kept = {name: value for name, value in values.items() if name not in {*SEEDS, *NO_MATTER}}
    return kept | {"inputs": record.facts.get("inputs", {})}


def _short(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
