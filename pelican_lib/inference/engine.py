"""Choose the engine that runs a causal model on token ids."""

from typing import TypeAlias

from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.inference import layers
from pelican_lib.inference.function_engine import Function, FunctionEngine
from pelican_lib.inference.plain_engine import PlainEngine
from pelican_lib.inference.protocols import Engine
from pelican_lib.inference.tree_engine import TreeEngine

Model: TypeAlias = PreTrainedModel | Function


def engine_for(model: Model, batch_size: int | None = None, int16: bool = False) -> Engine:
    """The fastest engine for the model's present weights."""
    if batch_size is not None and batch_size < 1:
        raise PelicanError(f"The batch size must be at least 1, not {batch_size}.")
    model = getattr(model, "_orig_mod", model)  # under torch.compile
    if not isinstance(model, PreTrainedModel):
        return FunctionEngine(model)
    if not layers.has_twin(model):
        return PlainEngine(model)
    return TreeEngine(model, batch_size, int16=int16)


def window_of(model: Model) -> int:
    """The most tokens that the model can read."""
    model = getattr(model, "_orig_mod", model)
    config = model.config.get_text_config() if isinstance(model, PreTrainedModel) else None
    return getattr(config, "max_position_embeddings", None) or 2**20
