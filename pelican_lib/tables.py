"""The first release's name for ``pelican_lib.datafiles``. A table is now always a record's."""

import sys

from pelican_lib import datafiles
from pelican_lib.datafiles import columns, grids

sys.modules |= {__name__: datafiles, f"{__name__}.columns": columns, f"{__name__}.grids": grids}
