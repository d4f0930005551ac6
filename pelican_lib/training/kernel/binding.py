"""Build the C++ in this folder for this processor, and declare its functions."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from ctypes import c_double, c_float, c_int, c_long, c_void_p
from functools import cache
from pathlib import Path

SOURCE = Path(__file__).with_name("model.cpp")
FLAGS = ("-std=c++17", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-shared", "-fPIC")


class Shape(ctypes.Structure):
    """As in ``model.cpp``."""

    _fields_ = (
        *((name, c_int) for name in ("vocabulary", "width", "hidden", "heads", "layers")),
        ("capacity", c_int),
        ("epsilon", c_float),
        ("windows", c_void_p),
        ("angles", c_void_p),
    )


@cache
def library(bf16: bool, processor: str = "native") -> ctypes.CDLL | None:
    """The functions, or ``None`` without a C++ compiler, or without the instructions for bf16.

    Building takes seconds, so no file is kept that another processor or user might load.
    """
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        built = str(Path(folder) / "model.so")
        options = [*FLAGS, f"-march={processor}", *["-DBF16"] * bf16]
        try:
            subprocess.run(
                [*compiler, *options, SOURCE, "-o", built], check=True, capture_output=True
            )
            functions = ctypes.CDLL(built)
        except (OSError, subprocess.CalledProcessError):
            return None
    shape = ctypes.POINTER(Shape)
    functions.room_needed.argtypes, functions.room_needed.restype = [shape], c_long
    functions.learn.argtypes = [shape, *[c_void_p] * 4, c_int, c_float]
    functions.learn.restype = c_double
    functions.orthogonalise.argtypes = [c_void_p, c_int, c_int, c_int]
    functions.orthogonalise.restype = None
    return functions
