"""The five ways to write a demonstration."""

from enum import StrEnum


class Variant(StrEnum):
    """Which of the paper's two aids a demonstration has, and in what order."""

    BOTH = "both"
    MARKUP_ONLY = "markup_only"
    RATIONALE_ONLY = "rationale_only"
    INVERTED = "inverted"
    NEITHER = "neither"

    @property
    def markup(self) -> bool:
        """Whether tokens count the repetitions or name the positions."""
        return self in (Variant.BOTH, Variant.MARKUP_ONLY, Variant.INVERTED)

    @property
    def explains_first(self) -> bool:
        """Whether a rationale comes before the output, where the output can draw on it."""
        return self in (Variant.BOTH, Variant.RATIONALE_ONLY)

    @property
    def explains(self) -> bool:
        """Whether there is a rationale, before the output or after."""
        return self.explains_first or self is Variant.INVERTED

    @property
    def label(self) -> str:
        """The variant's name in tables and figures."""
        return "rationale and markup" if self is Variant.BOTH else self.replace("_", " ")
