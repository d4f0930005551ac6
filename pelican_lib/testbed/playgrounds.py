"""The playground of a trained model, alone or beside others."""

from typing import Any, Protocol

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest
from pelican_lib.markup.variants import Variant
from pelican_lib.playground import assets, calcutec
from pelican_lib.playground.box import Playground, table
from pelican_lib.testbed.languages import Calcutec, Commands, Language, Sums

_COMMANDS = {
    "A long command": "jump around left twice after run around right twice",
    "A short one": "walk twice and look left",
    "A phrase that it never read": "walk around left thrice",
}


class Player(calcutec.Reasoner, Protocol):
    """What ``load`` gives, as far as a playground needs it."""

    language: Language
    arm: str | None

    def ask(self, text: str) -> Any:
        """A reply, with its ``completion``."""


def playground(*models: Player) -> Playground:
    """The models must be of one task, and for Calcutec of one world."""
    first, named = models[0], {name_of(model): model for model in models}
    if any(type(model.language) is not type(first.language) for model in models):
        raise PelicanError("Models can share a playground only if they share their task.")
    if isinstance(first.language, Calcutec):
        return _calcutec(first, first.language, named)
    if isinstance(first.language, Sums):
        lettered = [model for model in models if Variant(str(model.arm)).markup] or models
        most = min(getattr(model.language, "most", 0) for model in lettered)
        trained = first.record.settings["training_digits"]
        return _markup("sum", _sums(most, trained), named, most)
    if isinstance(first.language, Commands):
        return _markup("command", _COMMANDS, named)
    raise PelicanError("There are playgrounds for Calcutec, addition and SCAN alone.")


def name_of(model: Player) -> str:
    """A name that only these weights have."""
    return digest(assets.weights(model, "").encode())


def _sums(most: int, trained: int) -> dict[str, str]:
    def of_length(digits: int) -> str:
        return " + ".join((each * 8)[:digits] for each in ("31415926535897", "27182818284590"))

    return {
        "Longer than in training": of_length(min(trained + 3, most)),
        "As short as in training": of_length(trained),
        f"{most} digits": of_length(most),
        "A carry all the way": f"{'9' * min(most, 30)} + 1",
    }


def _markup(
    kind: str, examples: dict[str, str], named: dict[str, Player], most: int = 0
) -> Playground:
    players, text = [], next(iter(examples.values()))
    still = {"Input": text}
    for name, model in named.items():
        variant = Variant(str(model.arm))
        flags = {"markup": variant.markup, "rationale": variant.explains_first}
        flags["inverted"] = variant is Variant.INVERTED
        flags["tagged"] = model.record.settings.get("notation") == "tagged"
        players.append({"name": name, "label": variant.label.capitalize(), "variant": flags})
        still[variant.label.capitalize()] = model.ask(text).completion
    spec = {"kind": kind, "most": most, "models": players, "examples": examples}
    return Playground(spec, table(still), named)


def _calcutec(first: Player, language: Calcutec, named: dict[str, Player]) -> Playground:
    world = language.world
    if any(
        getattr(each.language, "world", world).rules != world.rules or each.words != first.words
        for each in named.values()
    ):
        raise PelicanError("Models can share a playground only if they share their world.")
    return calcutec.playground(world, language.room, named)
