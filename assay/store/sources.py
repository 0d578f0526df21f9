"""Snapshots, and the collections that hold them."""

from collections.abc import Sequence
from functools import lru_cache
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from assay.errors import StoreError
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Holding
from assay.store.database import Database
from assay.store.tables import citation_keys, cited_snapshots, collections, holdings, passages, snapshots


class SourceStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.snapshot = lru_cache(maxsize=256)(self.read_snapshot)

    def read_snapshot(self, snapshot_id: str) -> Snapshot:
        with self._database.read() as connection:
            row = connection.execute(select(snapshots).where(snapshots.c.id == snapshot_id)).mappings().first()
        if row is None:
            raise StoreError(f"The stored text {snapshot_id} is gone: its source was purged.")
        return Snapshot.model_validate(dict(row))

    def save(self, *new: Snapshot) -> None:
        with self._database.write() as connection:
            connection.execute(self._database.insert(snapshots).on_conflict_do_nothing(), [_row(each) for each in new])

    def hold(self, holding: Holding, replacing: Sequence[str] = ()) -> None:
        """Puts a saved snapshot in its collection, in place of the same source and of those in `replacing`."""
        row = holding.model_dump(exclude={"work"}) | {"source_id": holding.work.source_id}
        with self._database.write() as connection:
            self._touch(connection, holding.collection)
            old = self._release(connection, holding.collection, [holding.work.source_id, *replacing])
            connection.execute(holdings.insert(), row)
            inherited = _keys_of(holding.collection, replacing)
            connection.execute(update(citation_keys).where(inherited).values(source_id=holding.work.source_id))
            _delete_unused(connection, old)

    def remove(self, collection: str, source_id: str, *, purge: bool) -> list[str]:
        """Returns the runs that cite the source. Its text is kept for them, unless `purge`."""
        with self._database.write() as connection:
            self._touch(connection, collection)
            self._release(connection, collection, [source_id])
            connection.execute(delete(citation_keys).where(_keys_of(collection, [source_id])))
            ids = list(connection.scalars(select(snapshots.c.id).where(snapshots.c.source_id == source_id)))
            citing = cited_snapshots.c.snapshot_id.in_(ids)
            runs = list(connection.scalars(select(cited_snapshots.c.run_id).where(citing).distinct()))
            if purge:
                fetched = (holdings.c.source_id == source_id) & (holdings.c.origin == "fetched")
                for cache in connection.scalars(delete(holdings).where(fetched).returning(holdings.c.collection)).all():
                    self._touch(connection, cache)
                unheld = cited_snapshots.c.snapshot_id.not_in(select(holdings.c.snapshot_id))
                connection.execute(delete(cited_snapshots).where(citing, unheld))
            _delete_unused(connection, ids)
        return sorted(runs)

    def holdings(self, collection: str | None = None, source_id: str | None = None) -> list[Holding]:
        query = select(holdings, snapshots.c.work).join(snapshots).order_by(holdings.c.added_at, holdings.c.source_id)
        if collection is not None:
            query = query.where(holdings.c.collection == collection)
        if source_id is not None:
            query = query.where(holdings.c.source_id == source_id)
        with self._database.read() as connection:
            return [Holding.model_validate(dict(row)) for row in connection.execute(query).mappings()]

    def citation_keys(self, collection: str) -> dict[str, str]:
        """The id of the source that each of the user's keys cites."""
        query = select(citation_keys.c.key, citation_keys.c.source_id).where(citation_keys.c.collection == collection)
        with self._database.read() as connection:
            return dict(connection.execute(query.order_by(citation_keys.c.key)).all())

    def set_citation_key(self, collection: str, key: str, source_id: str) -> None:
        """A source can have several keys. A key cites one source, so it leaves any other."""
        change = {"source_id": source_id}
        upsert = self._database.insert(citation_keys).on_conflict_do_update(
            index_elements=["collection", "key"], set_=change
        )
        with self._database.write() as connection:
            connection.execute(upsert, {"collection": collection, "key": key} | change)

    def has(self, snapshot_id: str) -> bool:
        with self._database.read() as connection:
            return connection.scalar(select(snapshots.c.id).where(snapshots.c.id == snapshot_id)) is not None

    def is_stored(self, source_id: str) -> bool:
        with self._database.read() as connection:
            return connection.scalar(select(snapshots.c.id).where(snapshots.c.source_id == source_id)) is not None

    def sizes(self) -> dict[str, int]:
        query = select(holdings.c.collection, func.count()).group_by(holdings.c.collection)
        with self._database.read() as connection:
            return dict(connection.execute(query).all())

    def revision(self, collection: str) -> str | None:
        query = select(collections.c.revision).where(collections.c.name == collection)
        with self._database.read() as connection:
            revision: str | None = connection.scalar(query)
        return revision

    def _touch(self, connection: Connection, collection: str) -> None:
        change = {"revision": uuid4().hex}
        upsert = self._database.insert(collections).on_conflict_do_update(index_elements=["name"], set_=change)
        connection.execute(upsert, {"name": collection} | change)

    @staticmethod
    def _release(connection: Connection, collection: str, source_ids: Sequence[str]) -> list[str]:
        chosen = (holdings.c.collection == collection) & holdings.c.source_id.in_(source_ids)
        return list(connection.scalars(delete(holdings).where(chosen).returning(holdings.c.snapshot_id)))


def _keys_of(collection: str, source_ids: Sequence[str]) -> ColumnElement[bool]:
    return (citation_keys.c.collection == collection) & citation_keys.c.source_id.in_(source_ids)


def _row(snapshot: Snapshot) -> dict[str, object]:
    layout = [span.model_dump(exclude_defaults=True) for span in snapshot.layout]
    return snapshot.model_dump(exclude={"layout"}) | {"source_id": snapshot.work.source_id, "layout": layout}


def _delete_unused(connection: Connection, snapshot_ids: Sequence[str]) -> None:
    for snapshot_id in snapshot_ids:
        if connection.scalar(select(holdings.c.collection).where(holdings.c.snapshot_id == snapshot_id)):
            continue
        connection.execute(delete(passages).where(passages.c.snapshot_id == snapshot_id))
        if not connection.scalar(select(cited_snapshots.c.run_id).where(cited_snapshots.c.snapshot_id == snapshot_id)):
            connection.execute(delete(snapshots).where(snapshots.c.id == snapshot_id))
