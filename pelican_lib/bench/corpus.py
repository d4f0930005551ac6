"""Writing the paper's corpus: the command, beside Algorithm 1 in plain Python."""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from pelican_lib.bench.result import Measurement
from pelican_lib.calcutec.corpus import generate, generate_with
from pelican_lib.calcutec.process import Process, guess_proof
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.errors import PelicanError


def measure(documents: int = 60_000, peer_documents: int = 60) -> Measurement:
    """CPU seconds for the whole corpus. The peer's are scaled up from its first documents.

    A corpus of ten times the size shows how time and memory grow.
    """
    seconds, megabytes, checksum = run_command(documents)
    tenfold_seconds, tenfold_megabytes, _ = run_command(10 * documents)

    sample = CorpusSettings(documents=peer_documents)
    if not np.array_equal(generate(sample).tokens, generate_with(Process(), sample).tokens):
        raise PelicanError("The compiled generator and the plain one disagree.")
    started = time.process_time()
    generate_with(Process(sample=guess_proof), sample)
    peer_seconds = time.process_time() - started

    return Measurement(
        ours=seconds,
        peer=peer_seconds * documents / peer_documents,
        peer_name="Algorithm 1 in plain Python",
        unit="CPU s",
        fingerprint=checksum[:16],
        facts={
            "documents": documents,
            "peak_megabytes": megabytes,
            "tenfold_seconds": tenfold_seconds,
            "tenfold_peak_megabytes": tenfold_megabytes,
            "peer_documents": peer_documents,
            "peer_measured_seconds": peer_seconds,
        },
    )


def run_command(documents: int) -> tuple[float, float, str]:
    """The CPU seconds, peak megabytes and output checksum of ``pelican calcutec generate``.

    It runs in a new process with an empty Numba cache, so start-up and compiling are counted.
    """
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "corpus.jsonl"
        command = [sys.executable, "-m", "pelican_lib", "calcutec", "generate", "--out", str(out)]
        with subprocess.Popen(
            [*command, "--set", f"documents={documents}"],
            env=os.environ | {"NUMBA_CACHE_DIR": folder},
            stdout=subprocess.DEVNULL,
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise PelicanError("`pelican calcutec generate` failed.")
        with out.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / per_megabyte, checksum
