"""Serve a Hugging Face model on this machine with llama.cpp, for as long as a block lasts."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import psutil
import torch

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import runs_root
from pelican_lib.inference import gguf_export, loading
from pelican_lib.inference.gguf_export import Weights

HOST = "127.0.0.1"
SECONDS_TO_START = 300


@dataclass(frozen=True)
class LlamaServer:
    """A running server. ``revision`` names the weights and their quantisation.

    ``features`` lists the instruction sets that the program was built for, which set its speed.
    It is empty for a build that doesn't log them.
    """

    port: int
    revision: str
    features: list[str]
    process_id: int

    @property
    def address(self) -> str:
        """The value for the setting ``server``."""
        return f"http://{HOST}:{self.port}/v1"

    def cpu_seconds(self) -> float:
        """The processor time that the server has used so far."""
        times = psutil.Process(self.process_id).cpu_times()
        return times.user + times.system


def find_program() -> str:
    """The program in ``PELICAN_LLAMA_SERVER``, or ``llama-server`` on the path."""
    name = os.environ.get("PELICAN_LLAMA_SERVER") or "llama-server"
    if program := shutil.which(name):
        return program
    raise UnavailableError(
        f"Can't find {name}. Install llama.cpp (conda-forge has it), and put llama-server on the "
        "path or name it in PELICAN_LLAMA_SERVER."
    )


@contextmanager
def serve(
    name: str,
    weights: Weights = "q8_0",
    *,
    slots: int = 1,
    window: int = 4096,
    options: Sequence[str] = (),
) -> Iterator[LlamaServer]:
    """Convert a model to GGUF once, and serve it with llama-server while a block lasts.

    Args:
        name: A model that is built like SmolLM2, on the Hugging Face hub or in a folder.
        weights: ``f32``, ``f16``, ``q8_0`` or ``q4_0``.
        slots: Requests at a time. Each slot reads a shared prefix for itself, so more slots pay
            only over many prompts.
        window: The tokens of each slot.
        options: Further words for llama-server's command line.

    Yields:
        The running server, with its ``address``, its weights' ``revision`` and its ``features``.

    Example:
        >>> from pelican_lib.inference import llama_cpp
        >>> from pelican_lib.inference.server import ServerModel
        >>> from pelican_lib.inference.server_settings import ServerSettings
        >>> name = "HuggingFaceTB/SmolLM2-135M-Instruct"
        >>> with llama_cpp.serve(name, "f16", window=256) as running:
        ...     settings = ServerSettings(server=running.address)
        ...     model = ServerModel(name, settings, revision=running.revision)
        ...     [completion] = model.generate(["1, 2, 3,"], max_new_tokens=3)
        >>> completion.text
        ' 4,'
    """
    if weights not in get_args(Weights):
        raise PelicanError(f"The weights can be {', '.join(get_args(Weights))}, not {weights!r}.")
    program = find_program()
    folder, revision = loading.locate(name)
    file = runs_root() / "gguf" / f"{revision}-{weights}.gguf"
    if not file.is_file():
        gguf_export.export(folder, file, weights)
    with socket.create_server((HOST, 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [program, "--model", file, "--host", HOST, "--port", port, "--offline"]
    command += ["--threads", torch.get_num_threads(), "--threads-http", slots + 2]
    command += ["--parallel", slots, "--ctx-size", slots * window, "--cache-ram", 0, *options]
    with (
        tempfile.TemporaryDirectory() as scratch,
        (Path(scratch) / "log").open("wb") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as process,
    ):
        try:
            _wait_until_ready(process, port, Path(log.name))
            features = re.findall(r"(\w+) = 1 \|", Path(log.name).read_text(errors="replace"))
            yield LlamaServer(port, f"{revision}-{weights}", features, process.pid)
        finally:
            process.kill()  # it holds nothing worth a clean exit


def _wait_until_ready(process: "subprocess.Popen[bytes]", port: int, log: Path) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
            try:
                connection.request("GET", "/health")
                if connection.getresponse().status == 200:
                    return
            except OSError:  # it isn't listening yet
                pass
        time.sleep(0.1)
    last_words = " ".join(log.read_text(errors="replace").strip().splitlines()[-3:])
    raise PelicanError(f"llama-server did not start. It said: {last_words}")
