"""Connections, transactions and cross-process locks, the same on SQLite and PostgreSQL."""

import hashlib
import sqlite3
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Table, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, OperationalError

from assay.errors import InputError, StoreError
from assay.settings import Settings

SCHEMA_REVISION = "0005"
BUSY_SECONDS = 60
MAX_PARAMETERS = 10_000

T = TypeVar("T")


class Database:
    def __init__(self, settings: Settings) -> None:
        self.url = _address(settings)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self._engine = create_engine(self.url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)
            event.listen(self._engine, "connect", _configure_sqlite)
        else:
            try:
                self._engine = create_engine(self.url, pool_pre_ping=True, max_overflow=-1)
            except ImportError as error:
                raise StoreError("PostgreSQL needs a driver. Install Assay with its `postgres` extra.") from error
        weakref.finalize(self, self._engine.dispose)
        # Locked even to look: switching a new SQLite file to its write-ahead log does not wait for other processes.
        with self.exclusive("schema"):
            if self._revision() != SCHEMA_REVISION:
                from assay.store.migrations import upgrade

                with self.write() as connection:
                    upgrade(connection)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except OperationalError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreError(f"Cannot use the database at {self.url}: {cause}.") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction."""
        with self.read() as connection, connection.begin():
            if self.is_sqlite:
                # A transaction that begins by reading cannot wait for the write lock later.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def exclusive(self, name: str, *, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Held by one thread of one process at a time, among all that share the database. Death releases it."""
        if self.is_sqlite:
            lock = FileLock(Path(f"{self.url.database}.locks") / name, poll_interval=0.01)
            try:
                held = lock.acquire(blocking=False)
            except Timeout:
                on_wait()
                held = lock.acquire()
            with held:
                yield
            return
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with self.write() as connection:
            if not connection.scalar(select(func.pg_try_advisory_xact_lock(key))):
                on_wait()
                connection.execute(select(func.pg_advisory_xact_lock(key)))
            yield

    def insert(self, table: Table) -> Any:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.is_sqlite:
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def close(self) -> None:
        self._engine.dispose()

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if revision and revision > SCHEMA_REVISION:
            raise StoreError(f"The database at {self.url} was written by a newer Assay. Upgrade Assay to open it.")
        return revision


def batches(items: Sequence[T], size: int = MAX_PARAMETERS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _address(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.home / "assay.db"))
    try:
        url = make_url(settings.database_url)
    except ArgumentError as error:
        raise InputError("ASSAY_DATABASE_URL is not a database address, such as postgresql://host/assay.") from error
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError("ASSAY_DATABASE_URL must start with sqlite:// or postgresql://.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise InputError("ASSAY_DATABASE_URL must name a file, such as sqlite:////data/assay.db.")
    return url.set(drivername="postgresql+psycopg") if url.drivername == "postgresql" else url


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
