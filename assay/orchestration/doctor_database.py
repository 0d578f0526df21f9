"""The doctor's checks of the home and the database."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.exc import DatabaseError

from assay.orchestration.doctor_checks import Check, Outcome, attempt
from assay.schemas.base import Record
from assay.schemas.snapshots import sha256
from assay.settings import Settings
from assay.store import Store, tables
from assay.store.database import SCHEMA_REVISION, Database
from assay.store.memos import Memos

RESTORE = "Restore the database from a backup."
MIN_FREE_BYTES = 100 * 10**6
NAMED = 3
# What keeps a stamped verdict final, and the keyword index current.
_TRIGGERS = {
    "sqlite": (
        "SELECT name FROM sqlite_master WHERE type = 'trigger'",
        {"verdict_is_final", "verdict_is_kept", "verdict_is_not_replaced", "passage_added", "passage_deleted"},
    ),
    "postgresql": (
        "SELECT tgname FROM pg_trigger WHERE tgrelid = to_regclass('findings') AND tgenabled <> 'D'",
        {"verdict_is_final"},
    ),
}


def home(settings: Settings) -> Outcome:
    settings.home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=settings.home, buffering=0) as trial:
        trial.write(b"assay")
    free = shutil.disk_usage(settings.home).free
    if free < MIN_FREE_BYTES:
        return "problem", f"{settings.home} has only {free / 1e6:.0f} MB free. Make room on its disk."
    return "ok", f"{settings.home} is writable, with {free / 1e9:.1f} GB free."


def checks(settings: Settings) -> Iterator[Check]:
    """Each relies on those before it."""
    looks = {"database": _writable, "schema": _schema, "integrity": _integrity, "keyword index": _keywords}
    failed = None
    for name, look in looks.items():
        if failed:
            yield Check(name=name, status="skipped", detail=f"The {failed} check failed.")
            continue
        check = attempt(name, partial(_opened, settings, look), RESTORE)
        failed = name if check.status == "problem" else None
        yield check


def _opened(settings: Settings, look: Callable[[Database], Outcome]) -> Outcome:
    with closing(Store(settings).database) as database:
        return look(database)


def _writable(database: Database) -> Outcome:
    with database.write() as connection, connection.begin_nested() as trial:
        Memos(database, "doctor").put_first(connection, "trial", Record())
        trial.rollback()
    # An address's query may hold a password too.
    return "ok", f"{database.url.database if database.is_sqlite else database.url.set(query={})} is writable."


def _schema(database: Database) -> Outcome:
    with database.read() as connection:
        found = inspect(connection).get_multi_columns()
        listing, triggers = _TRIGGERS[connection.dialect.name]
        missing = sorted(triggers.difference(connection.scalars(text(listing))))
    for table in tables.metadata.sorted_tables:
        columns = {column["name"] for column in found.get((None, table.name), [])}
        missing += [str(c) for c in table.columns if c.name not in columns] if columns else [table.name]
    if missing:
        return "problem", f"It lacks {_some(missing)}. {RESTORE}"
    return "ok", f"Revision {SCHEMA_REVISION}, with all its tables and the guards on verdicts."


def _integrity(database: Database) -> Outcome:
    snapshots = tables.snapshots
    with database.read() as connection:
        if faults := _faults_of_file(connection) if database.is_sqlite else []:
            return "problem", f"The file is damaged: {_some(faults)}. {RESTORE}"
        count = connection.scalar(select(func.count()).select_from(snapshots))
        texts = connection.execute(
            select(*snapshots.c["source_id", "text", "content_hash"]).execution_options(yield_per=50)
        )
        changed = [row.source_id for row in texts if sha256(row.text) != row.content_hash]
    if changed:
        return "problem", f"The stored text of {_some(changed)} does not match its SHA-256. {RESTORE}"
    return "ok", f"Stored texts match their SHA-256 ({count:,} checked)."


def _faults_of_file(connection: Connection) -> list[str]:
    # Newer SQLite also reports on the keyword index here, which has a check and a repair of its own.
    lines = connection.scalars(text("PRAGMA integrity_check"))
    faults = [" ".join(line.split()) for line in lines if line != "ok" and "passage_words" not in line]
    orphans = connection.execute(text("PRAGMA foreign_key_check"))
    return faults + sorted({f"rows of {row.table} refer to missing {row.parent}" for row in orphans})


def _keywords(database: Database) -> Outcome:
    if not database.is_sqlite:
        return "ok", "PostgreSQL derives it from the passages."
    with database.write() as connection:
        try:
            connection.execute(text("INSERT INTO passage_words(passage_words, rank) VALUES ('integrity-check', 1)"))
        except DatabaseError:
            connection.execute(text("INSERT INTO passage_words(passage_words) VALUES ('rebuild')"))
            return "repaired", "It differed from the passages, and was rebuilt."
    return "ok", "It matches the passages."


def _some(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED} more" if len(names) > NAMED else "")
