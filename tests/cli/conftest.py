import pytest

from tests.support.scholar_servers import EuropePmcServer
from tests.support.site_server import SiteServer


@pytest.fixture
def site():
    with SiteServer() as server:
        yield server


@pytest.fixture
def catalogue(monkeypatch):
    with EuropePmcServer() as server:
        monkeypatch.setenv("ASSAY_EUROPE_PMC_URL", server.url)
        monkeypatch.setenv("ASSAY_OPENALEX_URL", "off")
        yield server
