"""What a training run can be told. An experiment's settings inherit these."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from pelican_lib.settings.hardware import HardwareSettings
from pelican_lib.settings.plugins import Plugin, check_name


class TrainingSettings(HardwareSettings):
    """The model's size, the optimizer and the schedule.

    Args:
        **values: Such as ``recipe``, ``width``, ``layers``, ``steps`` and ``batch_size``. They
            are among the :doc:`settings </book/reference/settings>` of every experiment that
            trains a decoder.

    Raises:
        PelicanError: If a name is unknown, or a value is impossible.

    Example:
        >>> from pelican_lib.training.settings import TrainingSettings
        >>> settings = TrainingSettings(width=32, steps=50)
        >>> settings.recipe, settings.replace(layers=2).layers
        ('fast', 2)
    """

    recipe: Plugin = Field(
        "fast",
        description="`fast`: local and global layers, and Muon. `paper`: GPT-2 and AdamW. "
        "Or a `Recipe` of your own, as `module:Class`.",
    )
    width: int = Field(64, ge=8, le=8192, description="The size of the hidden state.")
    layers: int = Field(4, ge=1, le=128, description="The count of transformer blocks.")
    heads: int = Field(2, ge=1, description="Attention heads in a block.")
    window: int = Field(8, ge=1, description="The tokens that a local layer of `fast` can see.")
    global_layers: bool = Field(
        True, description="Every second layer of `fast` sees all tokens. If false, all are local."
    )
    attention_noise: float = Field(
        0.0,
        ge=0,
        le=10,
        description="The most noise that training adds to the scores of `fast`'s global layers. "
        "It makes their look-ups sharp enough for longer inputs.",
    )
    steps: int = Field(1000, ge=1, description="Optimizer steps.")
    batch_size: int = Field(8, ge=1, description="Sequences in a step, over all devices.")
    micro_batch_tokens: int | None = Field(
        None,
        ge=1,
        description="A batch of more tokens is split, and its gradients are added up: "
        "by default 1,536 on a CPU and 512 for each GiB of a GPU, up to 32,768.",
    )
    learning_rate: float | None = Field(
        None, gt=0, description="The peak rate: by default 0.01 for `fast`, 5e-5 for `paper`."
    )
    weight_decay: float = Field(0.0, ge=0, description="Decoupled decay of the blocks' matrices.")
    warmup_steps: int = Field(50, ge=0, description="Steps over which the rate rises.")
    decay_share: float = Field(
        0.3, ge=0, le=1, description="The last share of the steps, over which the rate falls to 0."
    )
    eval_every: int = Field(250, ge=1, description="Steps between evaluations.")
    patience: int = Field(
        0, ge=0, description="Stop after this many evaluations with no lower loss; 0 never stops."
    )
    keep_checkpoints: bool = Field(False, description="Keep the model of every evaluation.")
    compile: bool = Field(
        True,
        description="Compile a long run, if that works here: as our C++ kernel where it serves, "
        "or else with `torch.compile`.",
    )

    @field_validator("recipe")
    @classmethod
    def _recipe_can_be_found(cls, name: str) -> str:
        return check_name(name, ("fast", "paper"))

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % (2 * self.heads):
            raise ValueError(
                f"'width' ({self.width}) must be a multiple of twice 'heads' ({self.heads})"
            )
        return self
