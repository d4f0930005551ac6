"""Choose the device and the precision from what the hardware can really do."""

import os
from contextlib import AbstractContextManager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from pelican_lib.errors import PelicanError
from pelican_lib.settings.hardware import Device, InferencePrecision, Precision

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(device: Device = "auto") -> torch.device:
    """The GPU if there is one and it wasn't ruled out, or else the CPU."""
    if device == "cuda" and not torch.cuda.is_available():
        raise PelicanError("The setting 'device' is 'cuda', but torch finds no GPU.")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def visible_gpus() -> list[str]:
    """This process's GPUs, by the names that ``CUDA_VISIBLE_DEVICES`` takes."""
    count = torch.cuda.device_count()
    if given := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return [name.strip() for name in given.split(",")][:count]
    return [str(index) for index in range(count)]


def choose_precision(device: torch.device, precision: Precision = "auto") -> Precision:
    """bf16 where it is native; otherwise fp16 on a GPU and fp32 on a CPU."""
    if precision == "fp16" and device.type == "cpu":
        raise PelicanError("The setting 'precision' can be 'fp16' only on a GPU.")
    if precision != "auto":
        return precision
    if device.type == "cuda":  # a T4 claims bf16, but emulates it
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp16"
    return "bf16" if _cpu_has_bf16() else "fp32"


def auto_precision(device: Device = "auto") -> str:
    """All that ``auto`` can come to here. Our kernel takes int16 for fp32 where that is quicker."""
    precision = choose_precision(choose_device(device))
    return "fp32 or int16" if precision == "fp32" and has_quick_integers() else precision


def has_quick_integers() -> bool:
    """Whether this processor has the instructions that the kernel's ``integers.hpp`` uses."""
    vectors = torch.backends.cpu.get_cpu_capability()
    return vectors == "AVX2" or (vectors == "AVX512" and torch.cpu._is_vnni_supported())


def describe(device: Device = "auto", precision: InferencePrecision = "auto") -> str:
    """The device and precision in words."""
    chosen = choose_device(device)
    gpu = chosen.type == "cuda"
    name = torch.cuda.get_device_name(chosen) if gpu else f"CPU × {torch.get_num_threads()}"
    return f"{name}, {choose_precision(chosen) if precision == 'auto' else precision}"


def any_shape_attention() -> AbstractContextManager[object]:
    """Keep cuDNN out of attention whose shapes vary: it builds a new kernel for each."""
    kinds = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(kinds)


def _cpu_has_bf16() -> bool:
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())
