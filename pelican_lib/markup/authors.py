"""The prompts and completions that Bueno et al. published."""

import ast
import json
from dataclasses import dataclass

from pelican_lib.errors import PelicanError
from pelican_lib.files.downloads import PublicFile
from pelican_lib.markup.variants import Variant

REPOSITORY = "MirelleB/induced-rationales-markup-tokens"
COMMIT = "92f02e6c16410e07753d086e35ef4ae258e9595b"
_FOLDERS = {"scan": "SCAN/few-shot-text-davinci-002", "addition": "addition_task"}
# Their name for a variant in the results' files, and in the notebooks'.
_NAMES = {
    Variant.BOTH: ("rationales_markups", "rationales+markups"),
    Variant.MARKUP_ONLY: ("markups_only", "markups-only"),
    Variant.RATIONALE_ONLY: ("rationales_only", "rationales-only"),
}
PUBLISHED = tuple(_NAMES)
_CHECKSUMS = {
    "completions/addition_markups_only.tsv": (
        "2f2008cdfeafc45b18c5fd930d3d1e80c7ade9bbde14e70ecee25ac9d3f58142"
    ),
    "completions/addition_rationales_markups.tsv": (
        "c772dad589a5d68ee8a9ea422866348b723fd22d4a0a717c03340e41094242e4"
    ),
    "completions/addition_rationales_only.tsv": (
        "e4b89ca2875c7e48e70d68d011dbfc1871373928404f973be4a11beea9471208"
    ),
    "completions/scan_finetuned_ada.tsv": (
        "2194daae90b13e997e20156ebe3485615cb19cae02d807cc1d59cef8ce1862cb"
    ),
    "completions/scan_finetuned_curie.tsv": (
        "1c935b4536ef9d088dad8391c401a961f505d1111514ca9450bbf38816f79cd2"
    ),
    "completions/scan_finetuned_davinci.tsv": (
        "8dc899c5ca34c6c6dc4797bbecb8de484f58e8e23fc33d2d047a8ff6f1907853"
    ),
    "completions/scan_markups_only.tsv": (
        "78eae8772526a8d8221eba2cf686ca970f4fe3483df74ec077b3b1a262e9072d"
    ),
    "completions/scan_rationales_markups.tsv": (
        "de549a4368f3d057f8f73e54487648a23817f3dde2491ba6e7e5278f9378e6b4"
    ),
    "completions/scan_rationales_only.tsv": (
        "c8fd308032fde4c387d5e78ecac45f969b4da1ee6c2a5da0ea779df83963f25f"
    ),
    "prompts/addition_markups_only.txt": (
        "bd9fd8cbbe6e8fadc45950634be3da6fa923201cf716b6921f450d5bbd1a06b5"
    ),
    "prompts/addition_rationales_markups.txt": (
        "f05a9ca9647ca993a3cb09bbfadf370c64d034db9d38ebb1d3567408015635ce"
    ),
    "prompts/addition_rationales_only.txt": (
        "999023dfca9adf6d61a55d068ce9320c15ecb83cbd4ea1945154cf071f770916"
    ),
    "prompts/scan_markups_only.txt": (
        "dc26cedf99bdb60f0a800e2a8c5658390275aabc38079d19db15ee20ea47fcc9"
    ),
    "prompts/scan_rationales_markups.txt": (
        "5a8e6a7161675142be8c2245209cfe12d5e22840dec56179f8b479f6099f0308"
    ),
    "prompts/scan_rationales_only.txt": (
        "eb7e5dcfa4f28cb7659359ca2d5c385e169dab92ce508a97ceb3d1fee60ba020"
    ),
}


@dataclass(frozen=True)
class Log:
    """A file of completions: of text-davinci-002 with one prompt, or of a fine-tuned GPT-3."""

    task: str
    method: str
    variant: Variant
    file: PublicFile


def _public(name: str, path: str, *, notebook: bool = False) -> PublicFile:
    extract = base_prompt if notebook else None
    return PublicFile(f"markup/{name}", REPOSITORY, COMMIT, path, _CHECKSUMS[name], extract)


def logs() -> list[Log]:
    """All nine published files."""
    found = []
    for task, folder in _FOLDERS.items():
        for variant, (name, _) in _NAMES.items():
            file = _public(f"completions/{task}_{name}.tsv", f"{folder}/outputs/result_{name}.tsv")
            found.append(Log(task, variant.label, variant, file))
    for model in ("ada", "curie", "davinci"):
        path = f"SCAN/finetuning-ada-curie-davinci/outputs/result_inference_{model}.tsv"
        file = _public(f"completions/scan_finetuned_{model}.tsv", path)
        found.append(Log("scan", f"fine-tuned {model.capitalize()}", Variant.NEITHER, file))
    return found


def log(task: str, variant: Variant = Variant.BOTH) -> Log:
    """The completions of text-davinci-002 for one of the three published prompts."""
    _check_published(task, variant)
    return next(found for found in logs() if (found.task, found.variant) == (task, variant))


def prompt_file(task: str, variant: Variant) -> PublicFile:
    """The authors' worked examples, which are a string in one of their notebooks."""
    _check_published(task, variant)
    name, notebook = _NAMES[variant]
    path = f"{_FOLDERS[task]}/Experiment-{notebook}.ipynb"
    return _public(f"prompts/{task}_{name}.txt", path, notebook=True)


def base_prompt(notebook: bytes) -> bytes:
    """The literal that a notebook assigns to ``base_prompt``. Nothing in the notebook is run."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]
    except (ValueError, KeyError, TypeError) as error:
        raise PelicanError("The authors' notebook is not a Jupyter notebook.") from error
    for source in sources:
        try:
            nodes = ast.walk(ast.parse(source))
        except SyntaxError:  # prose, or a cell with shell commands
            continue
        for node in nodes:
            match node:
                case ast.Assign([ast.Name("base_prompt")], ast.Constant(str(text))):
                    return text.encode()
    raise PelicanError("The authors' notebook assigns no string to base_prompt.")


def _check_published(task: str, variant: Variant) -> None:
    if task not in _FOLDERS or variant not in _NAMES:
        raise PelicanError(
            f"The authors published nothing for {task} with the variant '{variant}': only for "
            f"scan and addition with {', '.join(_NAMES)}."
        )
