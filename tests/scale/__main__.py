"""`python -m tests.scale [PYTEST ARGUMENTS]` starts PostgreSQL, and runs the store's tests and these on it."""

import os
import sys

import pytest

from tests.scale.servers import postgresql

with postgresql() as url:
    os.environ["ASSAY_TEST_DATABASE_URL"] = url
    chosen = sys.argv[1:] or ["tests/store", "tests/scale", "-k", "not sqlite"]
    sys.exit(pytest.main(["-m", "not slow", *chosen]))
