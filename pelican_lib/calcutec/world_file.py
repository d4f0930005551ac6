"""The file beside a corpus that names its world, and the check that a run's world is that one."""

import json
import sys
from pathlib import Path

import numpy as np

from pelican_lib.calcutec.corpus import Corpus
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.vocabulary import ARROW, COMMA
from pelican_lib.calcutec.world import DECIDED_BY, World
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic

# Of the steps `a b -> c`, most are rules in a corpus's own world, and about 1% in another.
LEAST_RULES, FEWEST_STEPS = 0.1, 20


def world_file(corpus: Path) -> Path:
    """Where a corpus's world is described."""
    return corpus.with_name(f"{corpus.stem}.world.json")


def write_world(corpus: Path, world: World, settings: CorpusSettings) -> Path:
    """Write the settings, the rules and the held-out pairs."""
    description = {
        "settings": settings.model_dump(mode="json"),
        "rules": [str(rule) for rule in world.rules],
        "held_out_pairs": [[f"x{a}", f"x{b}"] for a, b in np.argwhere(np.triu(world.held_out))],
    }
    with atomic(world_file(corpus)) as scratch:
        scratch.write_text(json.dumps(description) + "\n", encoding="utf-8")
    return world_file(corpus)


def check_world(corpus: Path, settings: CorpusSettings) -> None:
    """Refuse a corpus whose file names another world than the one that will set the tests."""
    if not (path := world_file(corpus)).is_file():
        return
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))["settings"]
        names = (*DECIDED_BY, "seed", "world_seed")
        theirs = CorpusSettings(**{name: stored[name] for name in names if name in stored})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise PelicanError(f"{path} doesn't describe a world. Mend it, or delete it.") from error
    wanted, given = (
        {"world_seed": each.seed_of("world")} | {name: getattr(each, name) for name in DECIDED_BY}
        for each in (theirs, settings)
    )
    changes = [
        f"--set {name}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
        for name, value in wanted.items()
        if value != given[name]
    ]
    if changes:
        raise PelicanError(
            f"{corpus} is from another world, so the tests would have the wrong rules. "
            f"{path.name} asks for {' '.join(changes)}"
        )


def warn_if_foreign(path: Path, corpus: Corpus, world: World) -> None:
    """Say so if the steps of a corpus are hardly ever rules of the world."""
    tokens = np.pad(corpus.tokens[:1_000_000].astype(int), 4)
    arrows = np.flatnonzero(tokens[4:-4] == ARROW) + 4
    arrows = arrows[tokens[arrows - 3] == COMMA]
    steps = tokens[arrows[:, None] + [-2, -1, 1]] - world.vocabulary.first_atom
    rules = {(*rule.antecedents, rule.consequent) for rule in world.rules}
    known = [(min(a, b), max(a, b), c) in rules for a, b, c in steps.tolist() if min(a, b, c) >= 0]
    if len(known) >= FEWEST_STEPS and np.mean(known) < LEAST_RULES:
        print(
            f"Warning: only {np.mean(known):.0%} of the steps in {path} are rules of the world "
            "that sets the tests. If it is from another, set 'world_seed' and 'atoms' to match.",
            file=sys.stderr,
        )
