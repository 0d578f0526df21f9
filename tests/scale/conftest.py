import pytest

from tests.scale import servers


@pytest.fixture(scope="session")
def postgresql_server(sandbox):
    if not sandbox.database_url:
        pytest.skip("needs the PostgreSQL that `make test-scale` starts")
    return sandbox.database_url


@pytest.fixture
def on_postgresql(postgresql_server, monkeypatch):
    with servers.database(postgresql_server) as url:
        monkeypatch.setenv("ASSAY_DATABASE_URL", url)
        yield url
