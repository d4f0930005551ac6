"""Public data: a pinned download with a checksum, or the same file from ``PELICAN_DATA``."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.files.storage import atomic

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicFile:
    """One file at one commit of a GitHub repository.

    ``name`` is its path under ``PELICAN_DATA`` and in the cache. If we need only a part of the
    download, ``extract`` cuts that out, and ``sha256`` is the part's.
    """

    name: str
    repository: str
    commit: str
    path: str
    sha256: str
    extract: Callable[[bytes], bytes] | None = None

    def fetch(self) -> Path:
        """The checked local copy. Raises ``UnavailableError`` if there is none to be had."""
        if folder := os.environ.get("PELICAN_DATA"):
            local = Path(folder).expanduser() / self.name
            if not local.is_file():
                raise UnavailableError(f"The folder in PELICAN_DATA has no file {self.name}.")
            self._check(local.read_bytes(), str(local))
            return local
        import pooch  # not before it is needed: an offline machine may lack it

        cache = Path(os.environ.get("PELICAN_CACHE") or pooch.os_cache("pelican")).expanduser()
        local = cache / self.name
        if not local.is_file() or _sha256(local.read_bytes()) != self.sha256:
            self._download(local)
        return local

    def _download(self, local: Path) -> None:
        import pooch

        url = f"{HOST}/{self.repository}/{self.commit}/{self.path}"
        with atomic(local) as scratch:
            try:
                pooch.HTTPDownloader(timeout=20)(url, str(scratch), None)
            except OSError as error:
                raise UnavailableError(
                    f"Can't download {self.name} from {url} ({type(error).__name__}). "
                    "Without a network, set PELICAN_DATA to a folder that holds it."
                ) from error
            if self.extract:
                scratch.write_bytes(self.extract(scratch.read_bytes()))
            self._check(scratch.read_bytes(), url)

    def _check(self, content: bytes, origin: str) -> None:
        if (found := _sha256(content)) != self.sha256:
            raise PelicanError(
                f"{origin} is not the published file: its SHA-256 is {found}, not {self.sha256}."
            )


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
