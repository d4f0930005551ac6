"""What defines a world and a corpus. The defaults are the paper's."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from pelican_lib.settings import Checked, plugins

Kind = Literal["single", "double", "double-unseen", "triple"]
Shape = Literal["branching-3", "branching-4", "balanced-4"]

MAX_PREMISE_SETS = 60_000_000
REGISTERED: dict[str, object] = {}  # by `perturbations.register`


class CorpusSettings(Checked):
    """The rules of a world, and the process that writes documents about it."""

    seed: int = Field(0, ge=0, lt=2**32, description="Seeds everything that is drawn at random.")
    world_seed: int | None = Field(
        None, ge=0, lt=2**32, description="Seeds the rules and the tasks. By default `seed`."
    )
    corpus_seed: int | None = Field(
        None, ge=0, lt=2**32, description="Seeds the documents. By default `seed`."
    )
    atoms: int = Field(100, ge=12, le=1000, description="The count of atom concepts.")
    rules_per_atom: int = Field(5, ge=1, le=50, description="Rules `a b -> c` for each atom `c`.")
    min_depth: int = Field(
        5, ge=2, le=100, description="The least depth of a proof. The paper's `depth > 4` is 5."
    )
    topic_depths: tuple[Annotated[int, Field(ge=2, le=8)], ...] = Field(
        (2,),
        min_length=1,
        description="How many steps lead from a paragraph's premises to its topic. Each of these "
        "is equally likely. The paper's appendix F.3 prints 2.",
    )
    proof_pool: int | None = Field(
        None, ge=1, description="The most proofs that a topic has at each depth. By default, all."
    )
    max_entailed_share: float = Field(
        0.5, gt=0, le=1, description="Premises that entail a larger share of atoms are rejected."
    )
    held_out_share: float = Field(
        0.1, ge=0, le=0.5, description="The share of pairs of atoms that no pronoun ever means."
    )
    documents: int = Field(
        60_000, ge=1, le=100_000_000, description="Documents, those for validation included."
    )
    validation_share: float = Field(
        1 / 6, ge=0, lt=1, description="The last share of the documents, kept for validation."
    )
    paragraphs: int = Field(16, ge=1, le=1024, description="Paragraphs in a document.")
    pronoun_weights: tuple[float, ...] = Field(
        (45.0, 45.0, 5.0, 5.0), description="The relative mass of each pronoun r1, r2, ..."
    )
    p_skip: float = Field(
        0.25, ge=0, le=1, description="The chance to merge two steps, and to drop an antecedent."
    )
    fork_weight: float = Field(
        1.0, ge=0.001, le=1000, description="Multiplies the odds of a proof with two branches."
    )
    rewrite_first_step: bool = Field(True, description="List all premises in the first step.")
    pronouns: Literal["stable", "unstable", "none"] = Field(
        "stable", description="Controls: `unstable` swaps them between paragraphs; `none` has none."
    )
    p_broken: float = Field(
        0.0, ge=0, le=1, description="A control: the share of paragraphs whose steps break rules."
    )
    label_noise: float = Field(
        0.0, ge=0, le=1, description="The chance that a pronoun after an arrow is the wrong one."
    )
    instability: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The share of paragraphs in which a coin decides whether pronouns swap.",
    )
    perturbations: tuple[plugins.Plugin, ...] = Field(
        (), description="Your own steps for whole documents, as `module:function`."
    )
    workers: int = Field(1, ge=1, le=64, description="Threads. They don't change the corpus.")

    def seed_of(self, part: str) -> int:
        """The seed of one part, such as ``world``: its own if it has one, or else ``seed``."""
        own = getattr(self, f"{part}_seed")
        return self.seed if own is None else own

    @property
    def training_documents(self) -> int:
        """The count of documents that come before those for validation."""
        return max(1, self.documents - math.ceil(round(self.documents * self.validation_share, 6)))

    @field_validator("perturbations")
    @classmethod
    def _steps_can_be_found(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        checked = (plugins.check_name(name, tuple(REGISTERED)) for name in names)
        return tuple(plugins.name_of(REGISTERED.get(name, name)) for name in checked)

    @model_validator(mode="after")
    def _world_is_within_limits(self) -> Self:
        if not 2 <= len(self.pronoun_weights) <= 100 or min(self.pronoun_weights) <= 0:
            raise ValueError("'pronoun_weights' must be 2 to 100 numbers above 0")
        if len(set(self.topic_depths)) < len(self.topic_depths):
            raise ValueError("The setting 'topic_depths' has the same value twice")
        # Each level has a choice of rule and of antecedent. Any atom can be the extra premise.
        proofs = sum((2 * self.rules_per_atom) ** depth // 2 for depth in self.topic_depths)
        premise_sets = proofs * self.atoms**2
        if premise_sets > MAX_PREMISE_SETS:
            raise ValueError(
                f"This world has {premise_sets:,} premise sets to search, and the limit is "
                f"{MAX_PREMISE_SETS:,}. Lower 'atoms', 'rules_per_atom' or 'topic_depths'"
            )
        return self
