import os

import pytest


@pytest.fixture
def public_data():
    if not os.environ.get("PELICAN_DATA"):
        if os.environ.get("PELICAN_STRICT") == "1":
            pytest.fail("PELICAN_STRICT is set, and PELICAN_DATA is not")
        pytest.skip("needs the public data: set PELICAN_DATA")
