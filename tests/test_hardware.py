import pytest
import torch

from pelican_lib import hardware
from pelican_lib.errors import PelicanError


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), "fp16"), ((8, 0), "bf16")])
def test_a_t4_gets_fp16_and_an_a100_bf16(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert hardware.choose_precision(torch.device("cuda")) == expected


@pytest.mark.parametrize(("native", "expected"), [(False, "fp32"), (True, "bf16")])
def test_a_cpu_gets_bf16_only_if_it_is_native(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert hardware.choose_precision(torch.device("cpu")) == expected


def test_what_the_machine_lacks_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(PelicanError, match="finds no GPU"):
        hardware.choose_device("cuda")
    with pytest.raises(PelicanError, match="only on a GPU"):
        hardware.choose_precision(hardware.choose_device(), "fp16")
