"""The accuracies that the paper prints for Calcutec, in per cent.

Its tables don't say how many premises a branching input has. We take four: its Figure 9 sets
branching against balanced inputs at that length, and only then do its plain figures match ours.
"""

from typing import NamedTuple

from pelican_lib.calcutec.settings import Kind, Shape

KINDS: tuple[Kind, ...] = ("single", "double", "triple")
FOUR_PREMISES: tuple[Shape, ...] = ("branching-4", "balanced-4")
VERBALIZERS = ("r1r2", "r3r4")

# A line of Table 5 has plain prompts and chains of thought with r1, r2, and then both with r3, r4.
# Its branching half is Table 1.
_TABLE_5 = {
    ("branching-4", "single"): (57.1, 91.7, 55.6, 92.0),
    ("branching-4", "double"): (53.5, 76.3, 51.1, 77.1),
    ("branching-4", "triple"): (53.0, 73.0, 51.7, 73.4),
    ("balanced-4", "single"): (68.5, 89.8, 64.9, 90.3),
    ("balanced-4", "double"): (58.5, 76.1, 56.2, 75.8),
    ("balanced-4", "triple"): (57.0, 68.2, 54.2, 67.0),
}
# A line of Table 6 has chains of thought at 2, 4 and 6 shots with r1, r2, and then with r3, r4.
_TABLE_6 = {
    ("branching-4", "single"): (49.1, 89.5, 84.0, 59.5, 92.0, 86.9),
    ("branching-4", "double"): (47.8, 71.4, 75.6, 53.1, 77.1, 86.1),
    ("branching-4", "triple"): (46.7, 65.7, 70.7, 50.6, 73.4, 79.4),
    ("balanced-4", "single"): (58.5, 86.2, 85.5, 50.3, 90.3, 89.9),
    ("balanced-4", "double"): (49.1, 70.4, 69.0, 50.5, 75.8, 79.4),
    ("balanced-4", "triple"): (46.0, 60.2, 61.4, 49.8, 67.0, 70.4),
}


class Printed(NamedTuple):
    """One cell of a table."""

    shape: str
    kind: str
    verbalizers: str
    format: str
    shots: int
    accuracy: float


def _cells(
    table: dict[tuple[str, str], tuple[float, ...]], tests: list[tuple[str, int]]
) -> list[Printed]:
    columns = [(verbalizers, *test) for verbalizers in VERBALIZERS for test in tests]
    return [
        Printed(shape, kind, *column, accuracy)
        for (shape, kind), line in table.items()
        for column, accuracy in zip(columns, line, strict=True)
    ]


TABLE_5 = _cells({**_TABLE_5}, [("plain", 4), ("chain", 4)])
TABLE_6 = _cells({**_TABLE_6}, [("chain", 2), ("chain", 4), ("chain", 6)])
