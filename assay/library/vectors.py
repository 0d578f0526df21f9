"""Nearest-neighbour search in Chroma, as a copy of the vectors in the database.

Embedded Chroma is not safe across processes, and an open client never sees another's writes. So each use takes a lock,
opens, works and closes. A collection records the database revision that it reflects, and catches up when it is behind.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import numpy as np

from assay.errors import StoreError
from assay.inference.network import Floats
from assay.progress import Progress
from assay.schemas.snapshots import sha256
from assay.settings import Settings
from assay.store.database import Database, batches
from assay.store.passages import PassageStore, Scope

if TYPE_CHECKING:
    from chromadb import Collection

BATCH_SIZE = 1000


def pack(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(stored: bytes) -> Floats:
    return np.frombuffer(stored, "<f2").astype(np.float32)


class VectorIndex:
    def __init__(self, settings: Settings, database: Database, passages: PassageStore, embedder: str) -> None:
        self._settings = settings
        self._database = database
        self._passages = passages
        self._embedder = embedder

    def update(self, collection: str, revision: str) -> None:
        with self._open(collection, revision):
            pass

    def nearest(self, scope: Scope, revision: str, queries: Floats, limit: int) -> list[list[str]]:
        """The keys of the nearest passages, for each query."""
        where: Any = {"source_id": {"$in": list(scope.only)}} if scope.only else None
        with self._open(scope.collection, revision) as index:
            return index.query(query_embeddings=queries, n_results=limit, where=where, include=[])["ids"]

    @contextmanager
    def _open(self, collection: str, revision: str) -> Iterator["Collection"]:
        from chromadb.errors import ChromaError

        with self._database.exclusive("vectors"):
            try:
                with self._connect() as client:
                    index = client.get_or_create_collection(
                        f"assay-{sha256(collection)[:12]}-{self._embedder}",
                        embedding_function=None,
                        configuration={"hnsw": {"space": "cosine", "sync_threshold": 100}},
                    )
                    if (index.metadata or {}).get("revision") != revision:
                        self._catch_up(index, collection)
                        index.modify(metadata={"revision": revision})
                    yield index
            except ChromaError as error:
                folder = self._settings.chroma_url or self._settings.home / "chroma"
                raise StoreError(f"The vector index failed ({error}). Delete {folder} and it is rebuilt.") from error

    def _catch_up(self, index: "Collection", collection: str) -> None:
        wanted, present = set(self._passages.keys(Scope(collection))), set(index.get(include=[])["ids"])
        for keys in batches(sorted(present - wanted), BATCH_SIZE):
            index.delete(ids=list(keys))
        progress = Progress("Indexing passages", len(wanted - present))
        for keys in batches(sorted(wanted - present), BATCH_SIZE):
            found = self._passages.get(keys)
            index.upsert(
                ids=list(found),
                embeddings=np.array([unpack(vector) for _, vector in found.values()]),
                metadatas=[{"source_id": passage.work.source_id} for passage, _ in found.values()],
            )
            progress.advance(len(keys))

    def _connect(self) -> Any:
        import chromadb

        options = chromadb.config.Settings(anonymized_telemetry=False)
        if not self._settings.chroma_url:
            return chromadb.PersistentClient(self._settings.home / "chroma", options)
        url = urlsplit(self._settings.chroma_url)
        secure = url.scheme == "https"
        try:
            return chromadb.HttpClient(url.hostname or "", url.port or (443 if secure else 80), secure, None, options)
        except ValueError as error:
            raise StoreError(f"Cannot reach Chroma at {url.hostname}. Start it, or unset ASSAY_CHROMA_URL.") from error
