"""The sums to train and to test T5 on."""

from random import Random

from pelican_lib.experiments.markup.t5.settings import Settings
from pelican_lib.files.storage import digest
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.sums import Sum, draw_sum

TRAINING_DIGITS = (2, 5)
TEST_DIGITS = range(4, 15)


def training_sums(settings: Settings) -> list[Sum]:
    """Short sums, with their lengths balanced."""
    return Addition(*TRAINING_DIGITS).problems(
        settings.examples, Random(f"{settings.seed} training")
    )


def held_out_sums(settings: Settings) -> list[Sum]:
    """``problems`` sums for each length of the longer number."""
    rng = Random(f"{settings.seed} test")
    return [draw_sum(n, TEST_DIGITS[0], rng) for n in TEST_DIGITS for _ in range(settings.problems)]


def fingerprint(settings: Settings) -> str:
    """A hash of the instructions of both."""
    sums = [*training_sums(settings), *held_out_sums(settings)]
    return digest([Addition().instruction(problem, markup=False) for problem in sums])
