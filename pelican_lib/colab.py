"""Keep a Colab notebook's runs where the next one, on another machine, can find them."""

import os
from pathlib import Path

from pelican_lib.errors import PelicanError

MOUNT = Path("/content/drive")


def keep_runs_on_drive(folder: str = "pelican-runs") -> None:
    """Mount Google Drive, and point ``PELICAN_RUNS`` at a folder there.

    Args:
        folder: Its name under *My Drive*.

    Example:
        Anywhere but on Colab, it says what to do instead.

        >>> from pelican_lib import colab
        >>> from pelican_lib.errors import PelicanError
        >>> try:
        ...     colab.keep_runs_on_drive()
        ... except PelicanError as error:
        ...     print(error)
        Drive can be mounted only on Colab. Elsewhere, ...
    """
    try:
        from google.colab import drive
    except ImportError as error:
        raise PelicanError(
            "Drive can be mounted only on Colab. Elsewhere, set PELICAN_RUNS to any folder."
        ) from error
    drive.mount(str(MOUNT))
    os.environ["PELICAN_RUNS"] = str(MOUNT / "MyDrive" / folder)
