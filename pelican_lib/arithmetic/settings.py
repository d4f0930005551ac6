"""The size of the task. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pelican_lib.settings import Checked


class TaskSettings(Checked):
    """Which expressions are drawn, and how many."""

    modulus: int = Field(16, ge=3, le=256, description="Results are taken modulo this.")
    numbers: int = Field(5, ge=2, le=12, description="The count of numbers in an expression.")
    operators: Literal["+*", "+", "*"] = Field(
        "+*", description="`+*` as in Algorithm 2, or `+` for the sums of the paper's appendix G.1."
    )
    low_range: tuple[int, int] = Field(
        (0, 9), description="The first and last number of the lower training range."
    )
    high_range: tuple[int, int] = Field(
        (6, 15), description="The first and last number of the upper training range."
    )
    p_merge: float = Field(0.5, ge=0, le=1, description="The chance that two steps are merged.")
    examples: int = Field(80_000, ge=1, le=2_000_000, description="Training examples.")
    test_examples: int = Field(
        10_000, ge=2, le=200_000, description="The size of the validation set and of each test."
    )
    lone_share: float = Field(
        0.25, gt=0, le=4, description="Lone equations for each example of the coverage corpus."
    )

    @model_validator(mode="after")
    def _ranges_leave_unseen_pairs(self) -> Self:
        (low, low_end), (high, high_end) = self.low_range, self.high_range
        if not (0 <= low <= low_end < high_end < self.modulus and low < high <= high_end):
            raise ValueError(
                f"'low_range' {self.low_range} must start and end below 'high_range' "
                f"{self.high_range}, and both must run upwards within 0 to 'modulus' - 1 "
                f"({self.modulus - 1})"
            )
        return self
