"""Write a Llama-style Hugging Face model, such as SmolLM2, as a GGUF file for llama.cpp.

llama.cpp's own converter knows far more models, but its packages don't ship it.
"""

import json
from pathlib import Path
from typing import Any, Literal

import gguf
import numpy as np
from safetensors import safe_open
from transformers import AutoConfig

from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic
from pelican_lib.inference.loading import WEIGHTS

Weights = Literal["f32", "f16", "q8_0", "q4_0"]

# llama.cpp's names for the ways to split text before byte-pair encoding.
SPLITTERS = {("ByteLevel",): "gpt-2", ("Digits", "ByteLevel"): "smollm"}


def export(folder: Path, target: Path, weights: Weights) -> None:
    """Convert a tensor at a time, so that a model needn't fit in memory."""
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    splitter = tokenizer["pre_tokenizer"] or {"type": None}
    splitter = tuple(step["type"] for step in splitter.get("pretokenizers", [splitter]))
    plain_llama = config.model_type == "llama" and config.rope_parameters["rope_type"] == "default"
    if not plain_llama or splitter not in SPLITTERS:
        raise PelicanError(
            "Only models built like SmolLM2 can be converted here. Use llama.cpp's own converter, "
            "start llama-server yourself, and give its address as the setting 'server'."
        )
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    with atomic(target) as scratch:
        writer = gguf.GGUFWriter(scratch, "llama", use_temp_file=True)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _describe_model(writer, config)
        _describe_tokenizer(writer, config, tokenizer, SPLITTERS[splitter])
        for shard in sorted(folder.glob(WEIGHTS[0])):
            with safe_open(shard, "pt") as tensors:
                for name in tensors.keys():  # noqa: SIM118 (it is not a mapping)
                    values = tensors.get_tensor(name).float().numpy()
                    if count := heads.get(name.split(".")[-2]):
                        values = _interleave(values, count)
                    kind = gguf.GGMLQuantizationType[weights.upper() if values.ndim > 1 else "F32"]
                    known_as = names.get_name(name, (".weight", ".bias"))
                    writer.add_tensor(str(known_as), gguf.quantize(values, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _interleave(values: np.ndarray, heads: int) -> np.ndarray:
    """transformers rotates a head's two halves against each other; llama.cpp, its neighbours."""
    return values.reshape(heads, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)


def _describe_model(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_key_length(config.head_dim)
    writer.add_value_length(config.head_dim)
    writer.add_rope_dimension_count(config.head_dim)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)


def _describe_tokenizer(
    writer: gguf.GGUFWriter, config: Any, tokenizer: dict[str, Any], splitter: str
) -> None:
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    pieces = {index: piece for piece, index in tokenizer["model"]["vocab"].items()} | added
    ids, merges = range(config.vocab_size), tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([pieces.get(index, f"[PAD{index}]") for index in ids])
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if index in added else kinds.NORMAL for index in ids])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)
    writer.add_add_bos_token(False)
