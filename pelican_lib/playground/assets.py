"""The script, the styles and the weights that a page needs."""

import base64
import json
import re
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor
from transformers import PreTrainedModel

from pelican_lib.errors import PelicanError
from pelican_lib.records import Record

SCRIPTS = Path(__file__).parent / "scripts"
MOST_WEIGHTS = 3_000_000
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)
_PARTS = {"norm1": "input_layernorm", "norm2": "post_attention_layernorm"}
_PARTS |= {name: f"self_attn.{name}_proj" for name in "qkvo"}
_PARTS |= {name: f"mlp.{name}_proj" for name in ("gate", "up", "down")}


class Trained(Protocol):
    """What a playground is handed: the weights, their vocabulary, and the run that made them."""

    network: PreTrainedModel
    words: list[str]
    record: Record


def script() -> str:
    """The modules as one classic script, since a page from disk can load no module.

    What they export is also in ``pelicanPlayground``, for the console and for the tests.
    """
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        text = (SCRIPTS / name).read_text(encoding="utf-8")
        for needed in _IMPORT.findall(text):
            add(needed)
        sources.setdefault(name, _IMPORT.sub("", text))

    add("main.js")
    whole = "\n".join(sources.values())
    names = re.findall(r"^export (?:async )?\w+ (\w+)", whole, re.MULTILINE)
    body = re.sub(r"^export ", "", whole, flags=re.MULTILINE)
    exposed = f"globalThis.pelicanPlayground = {{ {', '.join(names)} }};"
    return f'(() => {{\n"use strict";\n{body}\n{exposed}\n}})();\n'


def styles() -> str:
    """The style sheet."""
    return (SCRIPTS / "playground.css").read_text(encoding="utf-8")


def weights(model: Trained, name: str) -> str:
    """A script that leaves the model in ``pelicanModels``, as JSON."""
    config, state = model.network.config, model.network.state_dict()
    if model.record.settings["recipe"] != "fast":
        raise PelicanError("A playground can run only a model of the recipe `fast`.")
    if model.network.num_parameters() > MOST_WEIGHTS:
        raise PelicanError(f"A playground takes a model of {MOST_WEIGHTS:,} weights at most.")
    network = {
        "heads": config.num_attention_heads,
        "window": config.sliding_window,
        "theta": config.rope_parameters["rope_theta"],
        "epsilon": config.rms_norm_eps,
        "local": [kind == "sliding_attention" for kind in config.layer_types],
        "embedding": state["model.embed_tokens.weight"],
        "blocks": [
            {ours: state[f"model.layers.{layer}.{part}.weight"] for ours, part in _PARTS.items()}
            for layer in range(config.num_hidden_layers)
        ],
        "norm": state["model.norm.weight"],
        "head": state["lm_head.weight"],
    }
    whole = {"network": network, "words": model.words, "context": config.max_position_embeddings}
    text = json.dumps(json.dumps(whole, default=_floats)).replace("<", r"\u003c")
    return f"(globalThis.pelicanModels ??= {{}})[{json.dumps(name)}] = {text};\n"


def _floats(tensor: Tensor) -> dict[str, Any]:
    return {"floats": base64.b64encode(tensor.cpu().numpy().astype("<f4").tobytes()).decode()}
