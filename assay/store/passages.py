"""Passages with their vectors, and keyword search over them.

Each embedder cuts its own passages, since each reads a different length. Its fingerprint keeps them apart.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, column, exists, func, literal_column, select, table

from assay.schemas.sources import Passage
from assay.store.database import Database, batches
from assay.store.tables import holdings, passages, snapshots

_sqlite_words = table("passage_words", column("rowid"), column("rank"), column("keywords"))


class Scope(NamedTuple):
    """A collection, or some of its sources."""

    collection: str
    only: tuple[str, ...] = ()


class IndexedPassage(NamedTuple):
    passage: Passage
    vector: bytes


class PassageStore:
    def __init__(self, database: Database, embedder: str) -> None:
        self._database = database
        self._embedder = embedder
        self._mine = passages.c.embedder == embedder

    def save(self, indexed: Sequence[IndexedPassage], keywords: Sequence[str]) -> None:
        rows = [
            passage.model_dump(exclude={"work", "score"})
            | {"key": passage.key, "embedder": self._embedder, "vector": vector, "keywords": words}
            for (passage, vector), words in zip(indexed, keywords, strict=True)
        ]
        with self._database.write() as connection:
            connection.execute(self._database.insert(passages).on_conflict_do_nothing(), rows)

    def has(self, snapshot_id: str) -> bool:
        with self._database.read() as connection:
            return bool(connection.scalar(select(exists().where(self._mine, passages.c.snapshot_id == snapshot_id))))

    def snapshots_without_passages(self, collection: str) -> list[str]:
        cut = exists().where(self._mine, passages.c.snapshot_id == holdings.c.snapshot_id)
        query = select(holdings.c.snapshot_id).where(holdings.c.collection == collection, ~cut)
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def keys(self, scope: Scope) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(passages.c.key).where(self._within(scope))))

    def get(self, keys: Sequence[str]) -> dict[str, IndexedPassage]:
        query = select(passages, snapshots.c.work).join(snapshots).where(self._mine)
        with self._database.read() as connection:
            return {
                row["key"]: IndexedPassage(Passage.model_validate(dict(row)), row["vector"])
                for batch in batches(keys)
                for row in connection.execute(query.where(passages.c.key.in_(batch))).mappings()
            }

    def match(self, scope: Scope, words: Sequence[str], limit: int) -> dict[str, float]:
        """The best passages that have any of the words, with their scores: BM25 on SQLite, ts_rank on PostgreSQL."""
        if not words:
            return {}
        query = _match_sqlite(words) if self._database.is_sqlite else _match_postgresql(words)
        with self._database.read() as connection:
            return dict(connection.execute(query.where(self._within(scope)).limit(limit)).all())

    def _within(self, scope: Scope) -> ColumnElement[bool]:
        held = exists().where(
            holdings.c.snapshot_id == passages.c.snapshot_id, holdings.c.collection == scope.collection
        )
        return self._mine & (held.where(holdings.c.source_id.in_(scope.only)) if scope.only else held)


def _quoted(words: Sequence[str]) -> list[str]:
    return ['"' + word.replace('"', " ") + '"' for word in words]


def _match_sqlite(words: Sequence[str]) -> Select[Any, Any]:
    return (
        select(passages.c.key, -_sqlite_words.c.rank)
        .join_from(_sqlite_words, passages, passages.c.id == _sqlite_words.c.rowid)
        .where(_sqlite_words.c.keywords.match(" OR ".join(_quoted(words))))
        .order_by(_sqlite_words.c.rank)
    )


def _match_postgresql(words: Sequence[str]) -> Select[Any, Any]:
    vector: ColumnElement[Any] = literal_column("passages.words")
    wanted = func.websearch_to_tsquery("english", " or ".join(_quoted(words)))
    rank = func.ts_rank(vector, wanted, 1)
    return select(passages.c.key, rank).where(vector.op("@@")(wanted)).order_by(rank.desc())
