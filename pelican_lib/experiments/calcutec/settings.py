"""The settings of one Calcutec model: its world, its corpus, its training and its tests."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from pelican_lib.calcutec.settings import CorpusSettings, Kind, Shape
from pelican_lib.settings import ExperimentSettings
from pelican_lib.settings.plugins import Plugin, check_name
from pelican_lib.training.settings import TrainingSettings

Reading = Literal["r1r2", "r3r4", "atoms", "shuffled", "untrained"]
Shots = Annotated[int, Field(ge=0, le=1024, multiple_of=2)]

BUT_TRIPLES = ("single", "double", "double-unseen")
SMALL_WORLD: dict[str, Any] = {
    "atoms": 33,
    "rules_per_atom": 3,
    "min_depth": 3,
    "documents": 44_000,
    "validation_share": 0.0015,
    "steps": 5500,
    "eval_every": 500,
    "decay_share": 0.5,
    "tasks": 48,
    "queries": 4,
}


class Settings(ExperimentSettings, CorpusSettings, TrainingSettings):
    """The settings of one Calcutec model. An ablation is the same run with one of them changed.

    Args:
        **values: Any of the :doc:`settings </book/reference/settings>` of ``calcutec``. One that
            is left out, or is ``None``, takes its value from the ``profile``.

    Raises:
        PelicanError: If a name is unknown, or a value is impossible.

    Example:
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> settings = Settings(profile="smoke", p_skip=0.5)
        >>> settings.p_skip, settings.steps
        (0.5, 6)
    """

    EXPERIMENT: ClassVar[str] = "calcutec"
    FILES: ClassVar[tuple[str, ...]] = ("corpus_file",)
    PLUGINS: ClassVar[tuple[str, ...]] = ("recipe", "process", "perturbations")
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": SMALL_WORLD
        | {
            "documents": 60,
            "validation_share": 0.1,
            "paragraphs": 4,
            "width": 16,
            "layers": 1,
            "steps": 6,
            "warmup_steps": 2,
            "eval_every": 3,
            "compile": False,
            "kinds": ("single",),
            "shapes": ("branching-3",),
            "shots": (0, 4, 16),
            "chain_shots": (4,),
            "tasks": 2,
            "queries": 4,
            "headline_queries": 4,
            "chain_tokens": 8,
        },
        "quick": SMALL_WORLD
        | {"kinds": ("single",), "shapes": ("branching-3",), "chain_shots": (4,)},
        "full": SMALL_WORLD,
        "paper": {
            "recipe": "paper",
            "width": 768,
            "heads": 12,
            "layers": 6,
            "batch_size": 256,
            "steps": 20_000,
            "warmup_steps": 1000,
            "decay_share": 0.95,
            "eval_every": 500,
            "patience": 5,
            "queries": 200,
            "headline_queries": 200,
            "bayes_kinds": BUT_TRIPLES,
        },
    }

    model_seed: int | None = Field(
        None, ge=0, lt=2**32, description="Seeds the weights and the batches. By default `seed`."
    )
    corpus_file: str = Field("", description="A JSON Lines corpus to train on, in place of ours.")
    process: Plugin = Field("", description="Your own `Process` for documents, as `module:name`.")
    context: int = Field(
        512, ge=16, le=65_536, description="The model's window. Longer documents are cut to it."
    )
    curriculum: tuple[str, ...] = Field(
        (), description="Easier worlds to train on first, each as `ATOMS/RULES/MIN_DEPTH/STEPS`."
    )
    kinds: tuple[Kind, ...] = Field(
        ("single", "double", "double-unseen", "triple"),
        min_length=1,
        description="The kinds of task.",
    )
    shapes: tuple[Shape, ...] = Field(
        ("branching-3", "branching-4", "balanced-4"),
        min_length=1,
        description="The shapes of the inputs' proofs, with their counts of premises.",
    )
    tasks: int = Field(5, ge=1, le=1000, description="Tasks of each kind and shape.")
    queries: int = Field(
        8, ge=4, le=10_000, multiple_of=4, description="Prompts for a task at each count of shots."
    )
    headline_queries: int = Field(
        32, ge=4, le=10_000, multiple_of=4, description="The same, for single branching-3 tasks."
    )
    probe_tasks: int | None = Field(
        None,
        ge=0,
        le=1000,
        description="Validation tasks to watch in training; by default `tasks`.",
    )
    probe_queries: int | None = Field(
        None,
        ge=4,
        le=10_000,
        multiple_of=4,
        description="Their prompts; by default twice `queries`.",
    )
    shots: tuple[Shots, ...] = Field(
        (0, 2, 4, 8, 16), min_length=1, description="Even counts of plain demonstrations."
    )
    chain_shots: tuple[Shots, ...] = Field(
        (2, 4, 6), min_length=1, description="Even counts of chain-of-thought demonstrations."
    )
    chain_tokens: int = Field(40, ge=1, description="The most tokens in a chain of thought.")
    readings: tuple[Reading, ...] = Field(
        ("r1r2", "r3r4", "atoms", "shuffled", "untrained"),
        description="Each prompt is read with each of these verbalizers and controls.",
    )
    control_tasks: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="Only so many tasks get the Bayesian reader and the readings `atoms`, "
        "`shuffled` and `untrained`. By default all do.",
    )
    bayes_kinds: tuple[Kind, ...] = Field(
        get_args(Kind),
        description="The kinds that the Bayesian reader takes. Triples of 100 atoms take it hours.",
    )
    save_model: bool = Field(True, description="Put the trained model in the record's folder.")

    def lessons(self) -> list[Self]:
        """The settings of each stretch of training: the curriculum's, then these."""
        lessons = []
        for lesson in self.curriculum:
            atoms, rules, depth, steps = map(int, lesson.split("/"))
            changes = {"atoms": atoms, "rules_per_atom": rules, "min_depth": depth, "steps": steps}
            lessons.append(self.replace(**changes, curriculum=(), corpus_file=""))
        return [*lessons, self]

    @model_validator(mode="after")
    def _tests_can_run(self) -> Self:
        longest = 5 + max(7 * max(self.shots), 17 * max(self.chain_shots) + self.chain_tokens)
        if longest > self.context:
            raise ValueError(
                f"A prompt and its answer may have {longest} tokens, but 'context' is "
                f"{self.context}. Raise it, or lower 'shots' or 'chain_shots'"
            )
        for name in ("readings", "kinds", "shapes"):
            if len(set(getattr(self, name))) < len(getattr(self, name)):
                raise ValueError(f"The setting {name!r} has the same value twice")
        if self.corpus_file and (
            self.process or self.perturbations or self.label_noise or self.instability
        ):
            raise ValueError("A 'corpus_file' is read as it is, so it takes no perturbation")
        if self.process:
            check_name(self.process, ())
        if "r1r2" not in self.readings:
            raise ValueError("'readings' must include r1r2")
        if "r3r4" in self.readings and len(self.pronoun_weights) < 4:
            raise ValueError("The reading r3r4 needs four 'pronoun_weights'")
        for lesson in self.curriculum:
            match = re.fullmatch(r"(\d{1,9})(/\d{1,9}){3}", lesson)
            if not match or int(match[1]) > self.atoms:
                raise ValueError(
                    f"A lesson of 'curriculum' is written like 40/3/3/2000, with at most "
                    f"{self.atoms} atoms, not {lesson!r}"
                )
        self.lessons()
        return self
