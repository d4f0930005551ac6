"""The settings that choose a device and a precision. They can be read without torch."""

from typing import Literal

from pydantic import Field

from pelican_lib.settings import Checked

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "fp32", "bf16", "fp16"]
InferencePrecision = Literal[Precision, "int16"]


class HardwareSettings(Checked):
    """Where a model runs."""

    device: Device = Field("auto", description="`auto` takes a GPU if there is one.")
    precision: Precision = Field(
        "auto", description="`auto` takes the fastest one that the device has natively."
    )


class InferenceSettings(HardwareSettings):
    """Where a model runs that is not being trained."""

    precision: InferencePrecision = Field(  # type: ignore[assignment]
        "auto",
        description="`auto` takes the fastest float that the device has natively. `int16` is "
        "faster than fp32 on a CPU with AVX2 and no AVX-512, and needs a C++ compiler.",
    )
