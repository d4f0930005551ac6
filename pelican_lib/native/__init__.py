"""Build a file of our C++ for this processor."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

FLAGS: tuple[str, ...] = (
    "-std=c++17",
    "-O3",
    "-ffp-contract=fast",
    "-fno-math-errno",
    "-shared",
    "-fPIC",
)
# Without it, GCC's builds in one process share the variables of their inline functions, and a
# buffer that was aligned for narrow vectors crashes the build for wide ones.
FLAGS += ("-fvisibility=hidden",)


def build(source: Path, *options: str) -> ctypes.CDLL | None:
    """The ``EXPORTED`` functions, or ``None`` if there is no compiler or it refuses the file.

    Building takes seconds, so no file is kept that another processor or user might load.
    """
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        built = str(Path(folder) / f"{source.stem}.so")
        try:
            subprocess.run(
                [*compiler, *FLAGS, *options, source, "-o", built], check=True, capture_output=True
            )
            return ctypes.CDLL(built)
        except (OSError, subprocess.CalledProcessError):
            return None
