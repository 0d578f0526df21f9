"""Fixtures for the search services' tests: their servers, and sources that ask them."""

from contextlib import ExitStack

import pytest

from assay.settings import Settings
from assay.sources.fetching import Fetcher
from tests.support.scholar_servers import CrossrefServer, EuropePmcServer, OpenAlexServer
from tests.support.site_server import SiteServer
from tests.support.web_servers import SearxngServer, TavilyServer, WikipediaServer


def _server(name, kind, **variables):
    @pytest.fixture(name=name)
    def fixture(monkeypatch):
        with kind() as server:
            for variable, value in {f"{name}_url": server.url, **variables}.items():
                monkeypatch.setenv(f"ASSAY_{variable.upper()}", value)
            yield server

    return fixture


wikipedia = _server("wikipedia", WikipediaServer)
tavily = _server("tavily", TavilyServer, tavily_api_key=TavilyServer.KEY)
searxng = _server("searxng", SearxngServer)
europe_pmc = _server("europe_pmc", EuropePmcServer)
openalex = _server("openalex", OpenAlexServer)
crossref = _server("crossref", CrossrefServer)


@pytest.fixture
def publisher():
    with SiteServer() as server:
        yield server


@pytest.fixture
def build(space):
    """`build(WebSource, http_timeout=1)` makes a source with these settings."""
    with ExitStack() as stack:

        def build(kind, **changes):
            settings = Settings(private_hosts=("127.0.0.1",), **changes)
            fetcher = Fetcher(settings)
            stack.callback(fetcher.close)
            return kind(settings, space.store.database, fetcher)

        yield build
