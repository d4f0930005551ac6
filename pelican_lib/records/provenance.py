"""The code, packages and hardware behind a measurement."""

import os
import platform
import subprocess
import sys
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from pelican_lib.records.identity import library

PACKAGES = ("pelican-lib", "torch", "transformers", "accelerate", "numpy", "numba", "scipy")


def provenance() -> dict[str, Any]:
    """When, with what code and on what machine this process runs."""
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": _commit(),
        "source": library(),
        "versions": {"python": platform.python_version()}
        | {name: _version(name) for name in PACKAGES},
        "hardware": _hardware(),
    }


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # as in a checkout that was never installed
        return None


def _commit() -> str | None:
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        stamp = checkout / "pelican_lib/commit.txt"  # `make wheel` leaves it
        return (stamp.read_text().strip() or None) if stamp.exists() else None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def _hardware() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    torch = sys.modules.get("torch")  # a run that never loaded torch used no GPU
    return {
        "cpu": names[0] if names else platform.processor(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads() if torch else None,
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None,
    }
