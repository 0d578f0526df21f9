"""The store's tests run on SQLite, and on PostgreSQL too when ASSAY_TEST_DATABASE_URL names a database."""

from uuid import uuid4

import pytest
from sqlalchemy import create_engine, make_url
from sqlalchemy.schema import CreateSchema, DropSchema

from assay.settings import Settings
from assay.store import Store


@pytest.fixture
def postgresql(sandbox):
    """The address of a schema of the test's own, so that nothing else in the database is touched."""
    if not sandbox.database_url:
        pytest.skip("ASSAY_TEST_DATABASE_URL is not set")
    url, schema = make_url(sandbox.database_url), f"assay_test_{uuid4().hex}"
    engine = create_engine(url.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(CreateSchema(schema))
        yield url.update_query_dict({"options": f"-csearch_path={schema}"}).render_as_string(hide_password=False)
        connection.execute(DropSchema(schema, cascade=True))
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("ASSAY_DATABASE_URL", request.getfixturevalue("postgresql"))


@pytest.fixture
def store(each_database):
    store = Store(Settings())
    yield store
    store.database.close()
