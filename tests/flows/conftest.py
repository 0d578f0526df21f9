import pytest


@pytest.fixture(autouse=True)
def _needs_prefect(prefect_server):
    """Every test here starts a flow."""
