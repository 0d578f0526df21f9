import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from assay.errors import StoreError
from assay.schemas.sources import Work
from assay.settings import Settings
from assay.store import Store, migrations
from assay.store.database import SCHEMA_REVISION
from assay.store.memos import Memos
from assay.store.tables import collections, metadata
from tests.support.records import work


def is_portable(name, _kind, _parents):
    """The keyword index is each database's own, so only the migrations describe it."""
    return not (name or "").startswith(("passage_words", "words", "ix_passages_words"))


def test_the_migrations_build_the_current_tables(store):
    with store.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_portable})
        assert compare_metadata(context, metadata) == []


def test_the_expected_revision_is_the_latest_migration():
    assert ScriptDirectory(Path(migrations.__file__).parent).get_current_head() == SCHEMA_REVISION


def test_a_newer_database_is_refused(store):
    with store.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreError, match="newer Assay"):
        Store(Settings())


@pytest.mark.usefixtures("each_database")
def test_a_new_database_can_be_opened_by_several_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: Store(Settings()).sources.sizes(), range(4))) == [{}] * 4


def test_a_failed_transaction_leaves_nothing(store):
    def fail_halfway():
        with store.database.write() as connection:
            connection.execute(collections.insert(), {"name": "sea", "revision": "1"})
            raise RuntimeError("halfway")

    with pytest.raises(RuntimeError, match="halfway"):
        fail_halfway()
    assert store.sources.revision("sea") is None


def test_a_lock_is_held_by_one_at_a_time(store):
    steps = []

    def hold(_):
        with store.database.exclusive("kelp"):
            steps.append("in")
            time.sleep(0.02)
            steps.append("out")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert steps == ["in", "out"] * 4


def test_a_memo_is_computed_once_within_its_scope_and_lifetime(store):
    memos = Memos(store.database, "run")
    assert [memos.remember("key", Work, lambda n=name: work(n)) for name in "ab"] == [work("a")] * 2
    assert Memos(store.database, "another run").get("key", Work) is None
    assert Memos(store.database, "run", timedelta(0)).get("key", Work) is None


def test_an_unreachable_server_gets_one_line_without_its_password(assay, sandbox, monkeypatch):
    monkeypatch.setenv("ASSAY_DATABASE_URL", sandbox.nowhere.replace("http://", "postgresql://ada:secret@"))
    outcome = assay("list")
    assert (outcome.status, len(outcome.err.splitlines())) == (1, 1)
    assert "Cannot use the database" in outcome.err
    assert "secret" not in outcome.err
