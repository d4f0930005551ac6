"""``python -m pelican_lib`` is the ``pelican`` command, as ``accelerate launch -m`` needs."""

from pelican_lib.cli import main

if __name__ == "__main__":
    main()
