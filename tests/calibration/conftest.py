import pytest

from assay.settings import load_settings
from assay.store import Store


@pytest.fixture
def store(home):
    return Store(load_settings())
