"""The first release's name for ``summaries``. A table is now always a record's."""

import sys

from pelican_lib.experiments.calcutec import summaries

sys.modules[__name__] = summaries
