"""What was written against the first release, or stored with it, still works."""

import functools
import importlib
import inspect
import re
from pathlib import Path

import pytest

from pelican_lib.experiments import ledger

STORED = Path(__file__).parent / "stored"


def test_every_function_and_class_is_where_it_was_and_takes_what_it_took():
    lost = []
    for line in (STORED / "names.txt").read_text().splitlines():
        module, *entries = line.split()
        for name, *arguments in (re.findall(r"[\w.]+", entry) for entry in entries):
            try:
                found = functools.reduce(getattr, name.split("."), importlib.import_module(module))
            except (AttributeError, ImportError):
                lost.append(f"{module}.{name}")
                continue
            now = list(inspect.signature(found).parameters) if arguments else []
            if [each for each in now if each in arguments] != arguments:
                lost.append(f"{module}.{name}{arguments}")
    assert not lost


def test_every_claims_id_still_resolves():
    rows = ledger.claims()
    for name in (STORED / "claims.txt").read_text().split():
        assert name in (ledger.find(name, rows).id, *ledger.find(name, rows).formerly)
    with pytest.raises(Exception, match="Did you mean 'theory-theorem'"):
        ledger.find("theory-theorum", rows)
