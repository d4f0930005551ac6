"""Read a world and a prompt from JSON, or from a dictionary of the same form."""

import decimal
import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pelican_lib.errors import PelicanError
from pelican_lib.files.textfiles import read_text
from pelican_lib.theory.identity import check_work
from pelican_lib.theory.world import Example, World, check_size, normalised, unknown_name

MOST_BYTES = 64_000_000
TOLERANCE = 2e-6  # admits 0.333333 three times
_SMALLEST = decimal.Decimal("1e-10000")
_NUMBER = r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,5})?"
_PROBABILITY = re.compile(rf"({_NUMBER})\s*(?:/\s*({_NUMBER})|(%))?")


class _Object(dict[str, Any]):
    """A JSON object that remembers repeated keys, of which ``json`` would keep only the last."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = None
        if len(self) < len(pairs):
            self.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]


class _Latent(NamedTuple):
    prior: float
    inputs: dict[str, float]
    labels: dict[str, dict[str, float]]
    delimiter: float


def read_world(path: Path | str, encoding: str | None = None) -> tuple[World, list[Example]]:
    """Read a world and a prompt from :doc:`a JSON file </book/reference/theory>`.

    Args:
        path: The file.
        encoding: Its encoding, if that is not Unicode.

    Returns:
        The world, and the prompt's examples as (input, label) pairs.

    Example:
        >>> import json, pathlib
        >>> from pelican_lib.theory.world_file import read_world
        >>> mood = {"prior": 1, "inputs": {"tasty": 1}, "delimiter": 1}
        >>> mood["labels"] = {"tasty": {"foo": "3/4", "bar": "1/4"}}
        >>> content = {"target": "mood", "latents": {"mood": mood}, "examples": [["tasty", "foo"]]}
        >>> _ = pathlib.Path("mood.json").write_text(json.dumps(content))
        >>> world, examples = read_world("mood.json")
        >>> world.labels, examples
        (('foo', 'bar'), [('tasty', 'foo')])
    """
    # An assumed encoding needs no note: it could change only names, and no term depends on those.
    text = read_text(Path(path), MOST_BYTES, encoding).text
    try:
        # Numbers stay as they were written, so that 1e-400 is not rounded to 0.
        document = json.loads(
            text, object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str
        )
        return parse_world(document)
    except json.JSONDecodeError as error:
        raise PelicanError(
            f"{path}, line {error.lineno}, column {error.colno}: {error.msg}. The file must be "
            "JSON alone, with double quotes, no comments and no comma after a last item."
        ) from error
    except RecursionError as error:
        raise PelicanError(f"{path}: the brackets are nested too deeply.") from error
    except PelicanError as error:
        raise PelicanError(f"{path}: {error}") from error


def parse_world(document: Any) -> tuple[World, list[Example]]:
    """The world and the examples in a dictionary with ``target``, ``latents`` and ``examples``."""
    top = _object(document, "The top level", required=("target", "latents", "examples"))
    entries = _object(top["latents"], "latents")
    examples = _examples(top["examples"])
    check_work(len(entries), len(examples))
    target = _name(top["target"], "target")
    if target not in entries:
        raise PelicanError(f"target: {unknown_name('latent', target, entries)}")
    latents = {name: _latent(entry, f"latents.{name}") for name, entry in entries.items()}
    _check_total([latent.prior for latent in latents.values()], "latents: the priors")
    if latents[target].prior == -math.inf:
        raise PelicanError(f"latents.{target}.prior: it is 0, so the bound is minus infinity.")
    world = _assemble(latents, target)
    world.encode(examples)
    return world, examples


def _assemble(latents: dict[str, _Latent], target: str) -> World:
    inputs: dict[str, int] = {}
    labels: dict[str, int] = {}
    for latent in latents.values():
        for x in latent.inputs:
            inputs.setdefault(x, len(inputs))
        for row in latent.labels.values():
            for r in row:
                labels.setdefault(r, len(labels))
    check_size(len(latents), len(inputs), len(labels))
    log_input = np.full((len(latents), len(inputs)), -np.inf)
    log_label = np.full((*log_input.shape, len(labels)), -np.inf)
    for z, (name, latent) in enumerate(latents.items()):
        for x, row in latent.labels.items():
            if x not in inputs:
                raise PelicanError(f"latents.{name}.labels: {unknown_name('input', x, inputs)}")
            for r, value in row.items():
                log_label[z, inputs[x], labels[r]] = value
        for x, value in latent.inputs.items():
            if value > -math.inf and x not in latent.labels:
                raise PelicanError(f"latents.{name}.labels: the input {x!r} has no labels.")
            log_input[z, inputs[x]] = value
    return World(
        latents=tuple(latents),
        inputs=tuple(inputs),
        labels=tuple(labels),
        log_prior=normalised(np.array([latent.prior for latent in latents.values()])),
        log_input=normalised(log_input),
        log_label=normalised(log_label),
        log_delimiter=np.array([latent.delimiter for latent in latents.values()]),
        target=list(latents).index(target),
    )


def _latent(value: Any, place: str) -> _Latent:
    entry = _object(value, place, required=_Latent._fields)
    rows = _object(entry["labels"], f"{place}.labels")
    return _Latent(
        prior=_log_probability(entry["prior"], place, "prior"),
        inputs=_distribution(entry["inputs"], f"{place}.inputs"),
        labels={x: _distribution(row, f"{place}.labels.{x}") for x, row in rows.items()},
        delimiter=_log_probability(entry["delimiter"], place, "delimiter"),
    )


def _examples(value: Any) -> list[Example]:
    if not isinstance(value, list | tuple):
        raise PelicanError("examples: write a list of [input, label] pairs.")
    examples = []
    for number, pair in enumerate(value, 1):
        place = f"Example {number}"
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise PelicanError(f"{place}: write it as [input, label], not {_shown(pair)}.")
        examples.append((_name(pair[0], place), _name(pair[1], place)))
    return examples


def _object(value: Any, place: str, required: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise PelicanError(f'{place}: write it as {{"name": value, ...}}, not {_shown(value)}.')
    if isinstance(value, _Object) and value.repeated is not None:
        raise PelicanError(f"{place}: {value.repeated!r} is given more than once.")
    for key in required:
        if key not in value:
            raise PelicanError(f"{place}: {key!r} is missing. It needs {', '.join(required)}.")
    return {_name(key, place): item for key, item in value.items()}


def _name(value: Any, place: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):  # JSON's keys are text, so true has to match "true"
        return json.dumps(value)
    raise PelicanError(f"{place}: a name is text or a number, not {_shown(value)}.")


def _distribution(value: Any, place: str) -> dict[str, float]:
    logs = {key: _log_probability(item, place, key) for key, item in _object(value, place).items()}
    _check_total(list(logs.values()), f"{place}: the probabilities")
    return logs


def _check_total(logs: list[float], what: str) -> None:
    total = math.fsum(map(math.exp, logs))
    if abs(total - 1) > TOLERANCE:
        hint = ' A fraction such as "1/3" needs no rounding.' if abs(total - 1) < 0.011 else ""
        raise PelicanError(f"{what} add up to {total:.8g}, not 1.{hint}")


def _log_probability(value: Any, place: str, key: str) -> float:
    try:
        return _parse_logarithm("" if isinstance(value, Mapping | list) else str(value))
    except ValueError as error:
        raise PelicanError(f"{place}.{key}: {_shown(value)} {error}.") from None


@lru_cache(maxsize=4096)
def _parse_logarithm(text: str) -> float:
    match = _PROBABILITY.fullmatch(text.strip()) if len(text) <= 1000 else None
    if not match:
        raise ValueError('is not a probability. Write it like 0.25, "1/4" or "25%"')
    numerator, denominator, percent = match.groups()
    divisor = decimal.Decimal(100 if percent else denominator or 1)
    if divisor == 0:
        raise ValueError("divides by 0")
    value = decimal.Decimal(numerator) / divisor
    if not 0 <= value <= 1 + TOLERANCE:
        raise ValueError("is not between 0 and 1")
    if value == 0:
        return -math.inf
    if value < _SMALLEST:
        raise ValueError(f"is under the limit of {_SMALLEST:e}")
    return min(math.log(value), 0.0) if value.adjusted() > -300 else float(value.ln())


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 40 else f"{text[:40]}..."
