import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files import downloads

CONTENT = b"1 a fine film\n"
FILE = downloads.PublicFile(
    "set/dev", "o/r", "abc", "data/dev", hashlib.sha256(CONTENT).hexdigest()
)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The published file, behind a server of our own."""
    path = tmp_path / "site" / "o" / "r" / "abc" / "data" / "dev"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("PELICAN_DATA", raising=False)
        monkeypatch.setenv("PELICAN_CACHE", str(tmp_path / "cache"))
        yield path
        server.shutdown()


def test_a_file_is_downloaded_once(served):
    assert FILE.fetch().read_bytes() == CONTENT
    served.unlink()
    assert FILE.fetch().read_bytes() == CONTENT


def test_a_damaged_copy_is_downloaded_again(served):
    FILE.fetch().write_bytes(b"cut")
    assert FILE.fetch().read_bytes() == CONTENT


def test_a_wrong_download_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(b"<html>Sign in to this network</html>")
    with pytest.raises(PelicanError, match="not the published file"):
        FILE.fetch()
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_the_checksum_is_of_the_extracted_part(served):
    served.write_bytes(b"head" + CONTENT)
    assert replace(FILE, extract=lambda whole: whole[4:]).fetch().read_bytes() == CONTENT


def test_a_failed_download_says_what_to_do(served):
    served.unlink()
    with pytest.raises(UnavailableError, match="set PELICAN_DATA"):
        FILE.fetch()


def test_a_local_folder_is_checked_and_never_written(served, tmp_path, monkeypatch):
    local = tmp_path / "data" / "set" / "dev"
    local.parent.mkdir(parents=True)
    monkeypatch.setenv("PELICAN_DATA", str(tmp_path / "data"))
    with pytest.raises(UnavailableError, match="no file set/dev"):
        FILE.fetch()
    local.write_bytes(b"edited")
    with pytest.raises(PelicanError, match="not the published file"):
        FILE.fetch()
    assert local.read_bytes() == b"edited"
    local.write_bytes(CONTENT)
    assert FILE.fetch() == local
