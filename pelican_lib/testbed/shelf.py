"""The trained models that ship with the book, and how to find any run's."""

from pathlib import Path
from typing import NamedTuple

from pelican_lib.errors import PelicanError
from pelican_lib.records import Record, find_record, load_record, model_folder, recorded
from pelican_lib.settings import suggestion


class Entry(NamedTuple):
    """A model's record, what it is, and which of the record's arms or variants."""

    record: str
    description: str
    arm: str | None = None


_SMALL = "Learns Calcutec tasks from a prompt, in the small world of 33 atoms"
_ADDS = "Adds numbers of up to 100 digits after training on 5"
ENTRIES = {
    "calcutec": Entry("calcutec", f"{_SMALL}."),
    "calcutec-unstable": Entry(
        "calcutec-unstable", "Its control, which read pronouns that don't keep their meaning."
    ),
    "calcutec-paper-world": Entry("calcutec-study", "The same in the paper's world of 100 atoms."),
    "calcutec-paper-world-unstable": Entry(
        "calcutec-study-unstable", "Its control, which read unstable pronouns."
    ),
    "arithmetic-multi-step": Entry(
        "arithmetic-paper-4", "Works modulo 16, having read the steps.", "multi-step"
    ),
    "arithmetic-single-step": Entry(
        "arithmetic-paper-4", "Its control, which read results alone.", "single-step"
    ),
    "adder": Entry("markup-trained-adder", f"{_ADDS}, with a rationale and markup."),
    "adder-no-markup": Entry(
        "markup-trained-addition", "Its control, with a rationale alone.", "rationale_only"
    ),
    "scan": Entry("markup-trained-scan", "Turns a SCAN command into actions, with both aids."),
    "scan-no-markup": Entry(
        "markup-trained-scan", "Its control, with a rationale alone.", "rationale_only"
    ),
}


def listing() -> list[dict[str, str]]:
    """The models whose weights are here. ``from_pretrained`` takes each ``folder``."""
    rows = []
    for name, entry in ENTRIES.items():
        record = find_record(entry.record)
        if record and (folder := model_folder(record, entry.arm)).is_dir():
            rows.append({"name": name, "folder": str(folder), "description": entry.description})
    return rows


def record_beside(folder: str | Path) -> Record | None:
    """The record of the run in whose folder a model lies."""
    path = Path(folder).expanduser().resolve()
    if folder and (path / "config.json").is_file() and (path.parent / "record.json").is_file():
        return load_record(path.parent)
    return None


def locate(name: str | Path, arm: str | None = None) -> tuple[Record, str | None]:
    """The record and the arm that a name, a run's folder or a model's folder in one stands for."""
    folder, names = Path(name).expanduser(), [row["name"] for row in listing()]
    if name in names and not (folder / "record.json").is_file():
        entry = ENTRIES[str(name)]
        record, arm = recorded(entry.record)[entry.record], arm or entry.arm
    elif (folder / "record.json").is_file():
        record = load_record(folder)
    elif beside := record_beside(folder):
        record, arm = beside, _arm_in(folder.resolve(), beside, arm)
    elif (found := recorded().get(str(name))) is not None:
        record = found
    else:
        raise PelicanError(
            f"{str(name)!r} is neither a model's name nor a run's folder. "
            f"{suggestion(str(name), names)}"
        )
    arms = record.arms
    if arm is not None and arm not in arms:
        raise PelicanError(f"{record.folder} has no {arm!r}. {suggestion(arm, arms)}")
    if not (record.settings.get("save_model", True) and model_folder(record, arm).is_dir()):
        again = " `--set save_model=true` keeps them." * ("save_model" in record.settings)
        raise PelicanError(f"The run in {record.folder} kept no weights.{again}")
    return record, arm or next(iter(arms), None)


def _arm_in(folder: Path, record: Record, asked: str | None) -> str | None:
    """Only for the run's own models does the record say what their tokens mean."""
    arms: list[str | None] = [*record.arms] or [None]
    for arm in arms:
        if folder == model_folder(record, arm) and asked in (None, arm):
            return arm
    which = "one of the run's own models" if asked is None else f"the run's {asked!r}"
    raise PelicanError(
        f"{folder} is not {which}. Open any other model with transformers' from_pretrained."
    )
