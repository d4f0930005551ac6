"""The examples to train on, and the problems to validate and test on."""

import itertools
from collections.abc import Iterator
from random import Random

from pelican_lib.experiments.markup.trained.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.markup import tagged
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import Command, length_split
from pelican_lib.markup.sums import Sum, draw_sum
from pelican_lib.markup.symbols import Example, output_of
from pelican_lib.markup.variants import Variant

Problem = Sum | Command
HELD_OUT_COMMANDS = 1000
WATCHED_DIGITS = 30  # no longer sum is seen before the test


def symbols(settings: Settings) -> list[str]:
    """The vocabulary. A symbol's place is its token id."""
    if settings.task == "scan":
        return tagged.command_symbols()
    return tagged.sum_symbols(settings.alphabet)


def write(problem: Problem, variant: Variant) -> Example:
    """A problem as the test states it."""
    if isinstance(problem, Command):
        return tagged.write_command(problem, variant)
    return tagged.write_sum(problem, variant)


def augment(settings: Settings, problem: Problem, variant: Variant, rng: Random) -> Example:
    """A problem as training states it."""
    if not variant.markup or settings.lettering == "fixed":
        return write(problem, variant)
    if isinstance(problem, Command):
        return tagged.write_command(problem, variant, tagged.draw_shifts(problem, rng))
    # Once the letters jump, only a rationale can tell the order of shuffled digits.
    shuffled = rng.random() < tagged.SHUFFLED and variant.explains_first
    places = tagged.draw_places(length(problem), settings.alphabet, settings.lettering, rng)
    return tagged.write_sum(problem, variant, places, rng if shuffled else None)


def is_right(problem: Problem, completion: list[str]) -> bool:
    """The paper's exact match, after the markup is stripped."""
    output = output_of(completion)
    if isinstance(problem, Command):
        return Scan().strip(output) == problem.actions
    return Addition().strip(output) == list(str(problem.first + problem.second))


def length(problem: Problem) -> int:
    """A command's count of actions, or the digits of a sum's longer number."""
    return len(problem.actions) if isinstance(problem, Command) else max(problem.lengths)


def training_examples(settings: Settings, variant: Variant, stream: str) -> Iterator[Example]:
    """Short examples without end. Every variant meets the same problems in the same order."""
    rng, letter_rng = _random(settings, stream), _random(settings, f"{stream} letters")
    commands = _short_commands(settings)[HELD_OUT_COMMANDS:] if settings.task == "scan" else []
    while commands:
        yield augment(settings, rng.choice(commands), variant, letter_rng)
    while True:
        # The larger of two draws favours long sums, which teach more with each token.
        longer = max(rng.randint(1, settings.training_digits) for _ in range(2))
        problem = draw_sum(longer, rng.randint(1, longer), rng)
        yield augment(settings, problem, variant, letter_rng)


def batch_size(settings: Settings, variant: Variant) -> int:
    """The count of examples that has as many tokens as ``batch_size`` examples with both aids."""

    def tokens(of: Variant) -> int:
        sample = itertools.islice(training_examples(settings, of, "sizes"), 500)
        return sum(len(example.prompt) + len(example.completion) for example in sample)

    return round(settings.batch_size * tokens(Variant.BOTH) / tokens(variant))


def held_out_problems(settings: Settings) -> list[Problem]:
    """``problems`` of each length. SCAN has fewer of some, and its short ones count as one."""
    if settings.task == "addition":
        return [s for n in settings.lengths for s in _sums(settings, "test", n, settings.problems)]
    rng, (official, _) = _random(settings, "test"), length_split()
    if settings.training_length:
        long = [
            c for c in rng.sample(official, len(official)) if length(c) > settings.training_length
        ]
    else:
        long = Scan().problems(len(length_split()[1]), rng)
    groups = [list(group) for _, group in itertools.groupby(sorted(long, key=length), length)]
    short = _short_commands(settings)[: HELD_OUT_COMMANDS - 200]
    return [command for group in [short, *groups] for command in group[: settings.problems]]


def hard_sums(settings: Settings) -> dict[str, list[Sum]]:
    """The longest sums, of three kinds that random digits would never give."""
    digits, rng = max(settings.lengths), _random(settings, "hard sums")

    def number(length: int, among: str = "0123456789") -> int:
        return int(rng.choice(among.lstrip("0") or "1") + "".join(rng.choices(among, k=length - 1)))

    def carried() -> tuple[int, int]:
        first = number(digits) | 1
        return first, 10**digits - first

    kinds = {
        "a carry in every column": carried,
        "repeated digits": lambda: [number(digits, rng.choice("123456789")) for _ in range(2)],
        "unequal lengths": lambda: (number(digits), number(rng.randint(1, min(4, digits)))),
    }
    count = min(settings.problems, 50)
    return {k: [Sum(*rng.sample(draw(), 2)) for _ in range(count)] for k, draw in kinds.items()}


def validation_problems(settings: Settings) -> dict[str, list[Problem]]:
    """What the training curves are measured on: never the test's problems."""
    count = min(settings.problems, 50)
    if settings.task == "scan":
        return {"short": list(_short_commands(settings)[:HELD_OUT_COMMANDS][-count:])}
    digits = {"short": settings.training_digits, "long": min(max(settings.lengths), WATCHED_DIGITS)}
    return {name: _sums(settings, "validation", n, count) for name, n in digits.items()}


def fingerprint(settings: Settings) -> str:
    """A hash of the test, and of the start of each variant's training examples."""
    examples = [
        [(e.prompt, e.completion, e.taught) for e in itertools.islice(stream, 100)]
        for stream in (training_examples(settings, v, "training") for v in settings.variants)
    ]
    return digest(examples, [write(p, Variant.NEITHER).prompt for p in held_out_problems(settings)])


def _sums(settings: Settings, stream: str, digits: int, count: int) -> list[Problem]:
    rng = _random(settings, f"{stream} {digits}")
    return [draw_sum(digits, digits, rng) for _ in range(count)]


def _short_commands(settings: Settings) -> list[Command]:
    short = [
        command for command in length_split()[0] if length(command) <= settings.longest_trained
    ]
    return _random(settings, "commands").sample(short, len(short))


def _random(settings: Settings, stream: str) -> Random:
    return Random(f"{settings.seed} {stream}")
