"""Bring a stored record up to date as it is loaded. Nothing else knows its earlier forms."""

from typing import Any

from pelican_lib.records import model_folders

RENAMED = {"calcutec-paper-world": "calcutec-study"}
"""The shipped records that a release had under another name."""

# The settings that a record may be older than, with the values that its run had in effect.
_MODEL = {"attention_noise": 0.0, "global_layers": True}
_CORPUS = {
    "fork_weight": 1.0,
    "instability": 0.0,
    "label_noise": 0.0,
    "perturbations": [],
    "proof_pool": None,
    "topic_depths": [2],
}
_EXAM = {
    "bayes_kinds": ["single", "double", "double-unseen", "triple"],
    "control_tasks": None,
    "probe_queries": None,
    "probe_tasks": None,
}
_FORMER_SETTINGS: dict[str, dict[str, Any]] = {
    "arithmetic": _MODEL | {"operators": "+*", "save_model": True},
    "calcutec": _MODEL | _CORPUS | _EXAM | {"process": ""},
    "calcutec-corpus": _CORPUS,
    "markup-trained": _MODEL | {"notation": "terse", "save_model": True, "training_length": None},
    "verbalizers": {"encoding": None, "fresh_queries": False},
}

# An early record doesn't list its models' files, which always had these names.
_MODEL_FILES = (
    "README.md",
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
)


def migrate(document: dict[str, Any]) -> dict[str, Any]:
    """The content of a ``record.json``, as this release would have written it."""
    stored = document["settings"]
    written = {name: dict.fromkeys(_MODEL_FILES) for name in model_folders.names(stored)}
    settings = _FORMER_SETTINGS.get(document["experiment"], {}) | stored
    return {"models": written} | document | {"settings": settings}
