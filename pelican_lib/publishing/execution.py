"""Execute chapters with papermill, unless nothing that decides their outputs has changed."""

import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import nbformat
from nbformat import NotebookNode

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import atomic, digest, runs_root
from pelican_lib.publishing.chapters import has_tag
from pelican_lib.records import identity, recorded
from pelican_lib.records.provenance import provenance
from pelican_lib.reporting.page import NOTICE_CLASS

# Each chapter gets one core: our small models gain far less from a second thread than the build
# gains from a second chapter. Two at once also keep the build within 6 GB.
WORKERS = 2
QUIET = {
    "PELICAN_QUIET": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
}


def execute_all(chapters: Mapping[str, NotebookNode], profile: str, work: Path) -> None:
    """Fill in every chapter's outputs. ``work`` keeps them for the next build."""
    context = _context()
    parts = defaultdict(list)  # a part's chapters share trained models, so they take turns
    for name, notebook in chapters.items():
        _set_profile(notebook, profile)
        code = "\n".join(_code(notebook))
        match = re.search(r"pelican_lib\.experiments\.([a-z]+)", code)
        parts[match[1] if match and "pelican.run(" not in code else name].append(name)

    def execute_part(names: list[str]) -> list[str]:
        try:
            for name in names:
                _execute(name, chapters[name], context, work)
        except PelicanError as error:
            return [str(error)]
        return []

    with ThreadPoolExecutor(WORKERS) as pool:
        failures = [each for found in pool.map(execute_part, parts.values()) for each in found]
    if failures:
        raise PelicanError("\n\n".join(failures))


def _context() -> str:
    """A hash of what a chapter's outputs depend on, apart from its own code."""
    library = Path(pelican_lib.__file__).parent
    return digest(
        provenance()["versions"],
        {name: [record.tables, record.facts] for name, record in recorded().items()},
        identity.library(without=["publishing"]),
        *(path.read_bytes() for path in sorted(library.rglob("*.safetensors"))),
    )


def _code(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def _set_profile(notebook: NotebookNode, profile: str) -> None:
    """Edit the parameters cell: an injected one would override a reader's own edits."""
    for cell in notebook.cells:
        if has_tag(cell, "parameters"):
            line = f"profile = {json.dumps(profile)}"
            cell.source = re.sub(r'^profile = "\w+"', line, cell.source, flags=re.MULTILINE)


def _report(line: str) -> None:
    print(f"{line}\n", end="", flush=True)  # in one write, or two threads' lines run together


def _execute(name: str, notebook: NotebookNode, context: str, work: Path) -> None:
    kept = work / f"{name}.{digest(context, _code(notebook))}.ipynb"
    if kept.exists():
        _report(f"{name}: unchanged")
        executed = nbformat.read(kept, as_version=4)
    else:
        started = time.monotonic()
        executed = _run_papermill(name, notebook, work)
        outputs = json.dumps([cell.get("outputs") for cell in executed.cells])
        live = NOTICE_CLASS not in outputs
        if live:  # one that fell back on its records tries again next time
            for stale in work.glob(f"{name}.*.ipynb"):
                stale.unlink()
            with atomic(kept) as scratch:
                nbformat.write(executed, scratch)
        remark = "" if live else ", without the steps that need a download"
        _report(f"{name}: executed in {time.monotonic() - started:.0f} s{remark}")
    # Only outputs are taken, so an edit of a chapter's prose needs no new run.
    results = (cell for cell in executed.cells if cell.cell_type == "code")
    for cell in notebook.cells:
        if cell.cell_type == "code":
            result = next(results)
            cell.execution_count = result.execution_count
            cell.outputs = [each for each in result.outputs if each.get("name") != "stderr"]


def _run_papermill(name: str, notebook: NotebookNode, work: Path) -> NotebookNode:
    folder = work / name
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / "in.ipynb")
    (folder / "out.ipynb").unlink(missing_ok=True)
    threads = {"OMP_NUM_THREADS": str(max(1, joblib.cpu_count() // WORKERS))}
    paths = {  # the kernel works in another folder
        variable: str(Path(os.environ[variable]).expanduser().resolve())
        for variable in ("PELICAN_DATA", "PELICAN_RECORDS", "PELICAN_CACHE")
        if os.environ.get(variable)
    }
    process = subprocess.run(
        [sys.executable, "-m", "papermill", "--no-progress-bar", "in.ipynb", "out.ipynb"],
        cwd=folder,
        env=threads | os.environ | QUIET | paths | {"PELICAN_RUNS": str(runs_root())},
        capture_output=True,
        text=True,
        check=False,
    )
    if not (folder / "out.ipynb").exists():
        raise PelicanError(f"papermill could not start {name}:\n{process.stderr[-2000:]}")
    executed = nbformat.read(folder / "out.ipynb", as_version=4)
    code = [cell for cell in executed.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code, start=1):
        errors = [f"{o.ename}: {o.evalue}" for o in cell.outputs if o.output_type == "error"]
        if errors or cell.metadata.papermill.status != "completed":
            cause = errors[0] if errors else "The kernel died, perhaps for lack of memory."
            raise PelicanError(
                f"Chapter {name} failed in code cell {number}:\n\n{cell.source}\n\n{cause}\n"
                f"The whole output is in {folder / 'out.ipynb'}."
            )
    if process.returncode:
        raise PelicanError(f"Chapter {name} failed:\n{process.stderr[-2000:]}")
    return executed
