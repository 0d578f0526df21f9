"""The budget's tests again, on PostgreSQL, where row locks keep the caps."""

import pytest

from tests.runs.test_budget import *  # noqa: F403

pytestmark = [pytest.mark.scale, pytest.mark.usefixtures("on_postgresql")]
