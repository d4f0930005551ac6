"""Calcutec's words and their token ids: punctuation, then pronouns, then atoms."""

import re
from collections.abc import Iterable, Sequence

from pelican_lib.errors import PelicanError

ARROW = 0
"""The token id of ``->``, in every world."""
COMMA, SEMICOLON, FULL_STOP = 1, 2, 3
PUNCTUATION = ("->", ",", ";", ".")
FIRST_PRONOUN = len(PUNCTUATION)
WORD = re.compile(r"->|[,;.]|\w+|\S")


class Vocabulary:
    """Atoms come last, so a small world's ids are also valid in a larger one."""

    def __init__(self, atoms: int, pronouns: int = 4) -> None:
        self.first_atom = FIRST_PRONOUN + pronouns
        self.words = (
            *PUNCTUATION,
            *(f"r{pronoun + 1}" for pronoun in range(pronouns)),
            *(f"x{atom}" for atom in range(atoms)),
        )
        self.ids = {word: token for token, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def atom_tokens(self, atoms: Iterable[int]) -> list[int]:
        """The token of each atom."""
        return [self.first_atom + atom for atom in atoms]

    def encode(self, text: str) -> list[int]:
        """Read Calcutec. Punctuation needs no spaces around it, and ``→`` is an arrow too."""
        try:
            return [self.ids[word] for word in WORD.findall(text.replace("→", "->"))]
        except KeyError as error:
            raise PelicanError(
                f"{error.args[0][:40]!r} is not a word of this world, which has x0 to "
                f"{self.words[-1]}, r1 to {self.words[self.first_atom - 1]} and -> , ; ."
            ) from None

    def decode(self, tokens: Sequence[int]) -> str:
        """Write tokens with a space between them."""
        return " ".join([self.words[token] for token in tokens])
