"""The trained models that ship with the book, and how to find any run's."""

from pathlib import Path

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.experiment import ShippedModel
from pelican_lib.records import Record, load_record, model_folder, recorded
from pelican_lib.settings import suggestion


def models() -> dict[str, ShippedModel]:
    """Every experiment's shipped models whose weights are here, by name."""
    known, found = recorded(), {}
    for experiment in catalogue.every().values():
        for name, model in experiment.models.items():
            if model.record in known and model_folder(known[model.record], model.arm).is_dir():
                found[name] = model
    return found


def listing() -> list[dict[str, str]]:
    """The shipped models in plain values. ``from_pretrained`` takes each ``folder``."""
    records = recorded()
    return [
        {
            "name": name,
            "folder": str(model_folder(records[model.record], model.arm)),
            "description": model.description,
        }
        for name, model in models().items()
    ]


def record_beside(folder: str | Path) -> Record | None:
    """The record of the run in whose folder a model lies."""
    path = Path(folder).expanduser().resolve()
    if folder and (path / "config.json").is_file() and (path.parent / "record.json").is_file():
        return load_record(path.parent)
    return None


def locate(name: str | Path, arm: str | None = None) -> tuple[Record, str | None]:
    """The record and the arm that a name, a run's folder or a model's folder in one stands for."""
    folder, names = Path(name).expanduser(), models()
    if name in names and not (folder / "record.json").is_file():
        model = names[str(name)]
        record, arm = recorded()[model.record], arm or model.arm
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
