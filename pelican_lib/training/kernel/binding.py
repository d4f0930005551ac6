"""Build the C++ in this folder for this processor, and declare its functions."""

import ctypes
from ctypes import c_bool, c_double, c_float, c_int, c_long, c_uint, c_void_p
from functools import cache
from pathlib import Path

from pelican_lib import native

SOURCE = Path(__file__).with_name("model.cpp")


class Shape(ctypes.Structure):
    """As in ``shape.hpp``."""

    _fields_ = (
        *((name, c_int) for name in ("vocabulary", "width", "hidden", "heads", "layers")),
        ("capacity", c_int),
        ("gpt2", c_bool),
        ("epsilon", c_float),
        ("dropout", c_float),
        ("windows", c_void_p),
        ("angles", c_void_p),
    )


@cache
def library(precision: str, processor: str = "native") -> ctypes.CDLL | None:
    """The functions, or ``None`` without a C++ compiler, or the precision's instructions."""
    functions = native.build(SOURCE, f"-march={processor}", f"-D{precision.upper()}")
    if functions is None:
        return None
    shape = ctypes.POINTER(Shape)
    functions.room_needed.argtypes, functions.room_needed.restype = [shape], c_long
    functions.learn.argtypes = [shape, *[c_void_p] * 4, c_int, c_float, c_uint]
    functions.learn.restype = c_double
    functions.orthogonalise.argtypes = [c_void_p, c_int, c_int, c_int]
    functions.orthogonalise.restype = None
    return functions
