"""Recorded values: what a run has already paid for, and the caches that runs share."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, select

from assay.schemas.base import now
from assay.schemas.snapshots import sha256
from assay.store.database import Database
from assay.store.tables import memos

R = TypeVar("R", bound=BaseModel)


class Memos:
    def __init__(self, database: Database, scope: str, lifetime: timedelta | None = None) -> None:
        self._database = database
        self._scope = scope
        self._lifetime = lifetime

    def get(self, key: str, kind: type[R]) -> R | None:
        query = select(memos.c.value).where(memos.c.scope == self._scope, memos.c.key == sha256(key))
        if self._lifetime is not None:
            query = query.where(memos.c.stored_at > now() - self._lifetime)
        with self._database.read() as connection:
            stored = connection.scalar(query)
        return kind.model_validate_json(stored) if stored else None

    def put(self, key: str, value: BaseModel) -> None:
        change = {"value": value.model_dump_json(), "stored_at": now()}
        upsert = self._database.insert(memos).on_conflict_do_update(index_elements=["scope", "key"], set_=change)
        with self._database.write() as connection:
            connection.execute(upsert, {"scope": self._scope, "key": sha256(key)} | change)

    def put_first(self, connection: Connection, key: str, value: BaseModel) -> bool:
        """Stores the value in the caller's transaction, and says whether it was the first."""
        row = {"scope": self._scope, "key": sha256(key), "value": value.model_dump_json(), "stored_at": now()}
        insert = self._database.insert(memos).on_conflict_do_nothing().returning(memos.c.key)
        return connection.execute(insert, row).first() is not None

    def remember(self, key: str, kind: type[R], compute: Callable[[], R]) -> R:
        value = self.get(key, kind)
        if value is None:
            value = compute()
            self.put(key, value)
        return value
