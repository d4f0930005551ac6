import sys
from types import SimpleNamespace

import pytest

from pelican_lib import colab
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import runs_root


def test_runs_move_to_the_mounted_drive(tmp_path, monkeypatch):
    mounted = []
    drive = SimpleNamespace(mount=mounted.append)
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(drive=drive))
    monkeypatch.setattr(colab, "MOUNT", tmp_path)
    colab.keep_runs_on_drive()
    assert mounted == [str(tmp_path)]
    assert runs_root() == tmp_path / "MyDrive" / "pelican-runs"


def test_elsewhere_the_message_gives_the_alternative(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", None)
    with pytest.raises(PelicanError, match="PELICAN_RUNS"):
        colab.keep_runs_on_drive()
