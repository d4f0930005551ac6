"""Addition in columns, and the letters that name the positions."""

from dataclasses import dataclass
from random import Random
from string import ascii_uppercase

from pelican_lib.errors import PelicanError

MAX_DIGITS = 100
# A to Z, then AA, AB and so on, as a spreadsheet names its columns. A is the units.
LETTERS = (*ascii_uppercase, *(a + b for a in ascii_uppercase for b in ascii_uppercase))


@dataclass(frozen=True)
class Column:
    """One position of a sum: the carry into it, and the two numbers' digits there."""

    carry_in: int
    first: int
    second: int

    @property
    def total(self) -> int:
        return self.carry_in + self.first + self.second

    @property
    def digit(self) -> int:
        return self.total % 10

    @property
    def carry(self) -> int:
        return self.total // 10


@dataclass(frozen=True)
class Sum:
    """Two whole numbers to add, each of at most ``MAX_DIGITS`` digits."""

    first: int
    second: int

    def __post_init__(self) -> None:
        if not all(0 <= number < 10**MAX_DIGITS for number in (self.first, self.second)):
            raise PelicanError(
                f"A number to add is not negative, and has at most {MAX_DIGITS} digits."
            )

    @property
    def lengths(self) -> tuple[int, int]:
        return len(str(self.first)), len(str(self.second))

    @property
    def columns(self) -> list[Column]:
        """The positions from the units up, as far as the longer number goes."""
        columns, carry = [], 0
        for place in range(max(self.lengths)):
            columns.append(
                Column(carry, self.first // 10**place % 10, self.second // 10**place % 10)
            )
            carry = columns[-1].carry
        return columns


def draw_sum(longer: int, shortest: int, rng: Random) -> Sum:
    """A number of ``longer`` digits and one of ``shortest`` to ``longer``, in either order."""
    lengths = [longer, rng.randint(shortest, longer)]
    rng.shuffle(lengths)
    return Sum(*(rng.randrange(10 ** (n - 1) if n > 1 else 0, 10**n) for n in lengths))
