"""Find a Hugging Face model, on disk or on the hub, and load it without running any of its code."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import digest

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
WEIGHTS = ["model*.safetensors"]
TOKENIZERS = ["tokenizer.json", "tokenizer.model", "vocab.json"]
GENERATING_CLASSES = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")


def locate(name: str) -> tuple[Path, str]:
    """A causal model's folder and its revision: a hub commit, or a hash of a folder's files."""
    folder = Path(name).expanduser()
    on_disk = bool(name) and folder.is_dir()
    with _quiet():
        if not on_disk:
            folder = _fetch(name, ["config.json"])
        _check_causal(name, folder)  # before gigabytes are downloaded
        if not on_disk:
            folder = _fetch(name, SMALL_FILES + WEIGHTS)
    if not any(folder.glob(WEIGHTS[0])):
        raise PelicanError(f"{name} has no safetensors weights, and other kinds can run code.")
    return folder, _hash_files(folder) if on_disk else folder.name


def revision(name: str) -> str:
    """The hub commit of any model that has been loaded, or a hash of its folder's files."""
    if (folder := Path(name).expanduser()).is_dir():
        return _hash_files(folder)
    config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else ""


def load(
    name: str, dtype: torch.dtype
) -> tuple[transformers.PreTrainedModel, transformers.PreTrainedTokenizerBase, str]:
    """The model, its tokenizer and its revision."""
    folder, commit = locate(name)
    with _quiet():
        try:
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model, report = AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=dtype,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
            raise PelicanError(f"Can't load the model {name}: {_first_line(error)}") from error
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise PelicanError(f"The weights of {name} lack {min(report['missing_keys'])}.")
    if not tokenizer("a", add_special_tokens=False)["input_ids"]:
        raise PelicanError(f"{name} has no tokenizer.")
    return model.eval(), tokenizer, commit


def _fetch(name: str, patterns: list[str]) -> Path:
    """The hub's files. A copy in the cache is used as it is, so a run needs no network."""
    try:
        config = huggingface_hub.try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
        huggingface_hub.get_hf_file_metadata(  # one try, where a download would retry for long
            huggingface_hub.hf_hub_url(name, "config.json"), timeout=15
        )
        folder = huggingface_hub.snapshot_download(
            name, allow_patterns=patterns, ignore_patterns=["*/*"]
        )
        return Path(folder)
    except huggingface_hub.errors.HFValidationError as error:
        raise PelicanError(f"{name!r} is neither a folder nor the name of a model.") from error
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise UnavailableError(
            f"Can't get the model {name} from the Hugging Face hub ({type(error).__name__}). "
            "Check its name, the network and, for a gated model, HF_TOKEN; or name a folder."
        ) from error


def _is_whole(folder: Path) -> bool:
    shards = sorted(folder.glob(WEIGHTS[0]))
    expected = shards[0].stem.partition("-of-")[2] if shards else ""
    has_tokenizer = any((folder / file).exists() for file in TOKENIZERS)
    return has_tokenizer and len(shards) == int(expected or 1)


def _check_causal(name: str, folder: Path) -> None:
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise PelicanError(f"Can't load the model {name}: {_first_line(error)}") from error
    # BERT has a causal class too, but its checkpoints were not trained as one.
    causal = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    saved_as = (config.architectures or [causal])[0]
    if causal is None or config.is_encoder_decoder or not saved_as.endswith(GENERATING_CLASSES):
        raise PelicanError(
            f"{name} is not a causal language model: it is a {saved_as or config.model_type}."
        )


def _hash_files(folder: Path) -> str:
    hashes = {}
    for path in (path for pattern in SMALL_FILES + WEIGHTS for path in folder.glob(pattern)):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep the libraries' bars and advice out of the book."""
    logs, hub_logs = transformers.logging, huggingface_hub.logging
    levels, bars = (logs.get_verbosity(), hub_logs.get_verbosity()), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    hub_logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(levels[0])
        hub_logs.set_verbosity(levels[1])
        if bars:
            logs.enable_progress_bar()
