"""The precision int16, for processors with AVX2: linear layers in integers, and their attention."""

import ctypes
from ctypes import c_bool, c_float, c_int, c_void_p
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn

from pelican_lib import native
from pelican_lib.errors import PelicanError
from pelican_lib.inference import attention

STRETCH = 1280  # as in products.hpp
BLOCK = 48  # queries that ``attend`` is best given at once


def has_avx2() -> bool:
    """Whether this processor can run the kernels."""
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


@cache
def library() -> ctypes.CDLL:
    """The functions of ``kernels.cpp``."""
    source = Path(__file__).with_name("kernels.cpp")
    if not (has_avx2() and (functions := native.build(source, "-march=haswell"))):
        raise PelicanError("The precision 'int16' needs a processor with AVX2 and a C++ compiler.")
    functions.pack.argtypes = [c_void_p, c_int, c_int, c_void_p, c_void_p]
    functions.linear.argtypes = [c_void_p, *[c_int] * 3, *[c_void_p] * 3, c_bool, c_void_p]
    keys: list[type] = [c_void_p, c_void_p, c_int, c_int, c_void_p, c_int]
    functions.attend.argtypes = [c_void_p, *[c_int] * 3, *keys, c_void_p, c_float, c_void_p]
    functions.pack.restype = functions.linear.restype = functions.attend.restype = None
    return functions


def fits(weight: Tensor) -> bool:
    """Whether the kernel can take a layer of this shape."""
    return all(size % 32 == 0 for size in weight.shape)


class Int16Linear(nn.Module):
    """A linear layer on fp32 inputs, with a ``weight`` of (outputs, inputs) that ``fits``."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.outputs, self.inputs = weight.shape
        weight = weight.detach().float().contiguous()
        self.packed = torch.empty(7 * weight.numel() // 4, dtype=torch.int16)
        self.units = weight.new_empty(-(-self.inputs // STRETCH), self.outputs)
        self.bias = weight.new_zeros(self.outputs) if bias is None else bias.detach().float()
        self.gelu = False  # done in the same kernel
        made = self.packed.data_ptr(), self.units.data_ptr()
        library().pack(weight.data_ptr(), self.outputs, self.inputs, *made)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, self.inputs).float().contiguous()
        result = rows.new_empty(len(rows), self.outputs)
        layer = self.packed.data_ptr(), self.units.data_ptr(), self.bias.data_ptr(), self.gelu
        sizes = len(rows), self.inputs, self.outputs
        library().linear(rows.data_ptr(), *sizes, *layer, result.data_ptr())
        return result.view(*inputs.shape[:-1], self.outputs)


def attend(queries: Tensor, known: Tensor, seen: Tensor, mask: Tensor, scale: float) -> Tensor:
    """As ``attention.attend``, in fp32, without a copy of the keys and values that are seen."""
    heads, count, width = queries.shape
    if width % 4:
        return attention.attend(queries, known, seen, mask, scale)
    by_token, (keys, values) = queries.transpose(0, 1).contiguous(), known.contiguous()
    result = torch.empty_like(by_token)
    library().attend(
        *(by_token.data_ptr(), count, heads, width),
        *(keys.data_ptr(), values.data_ptr(), heads // len(keys), keys.shape[1]),
        *(seen.data_ptr(), len(seen), mask.data_ptr(), scale, result.data_ptr()),
    )
    return result
