"""Nearest-neighbour search in Chroma, as a copy of the vectors in the database.

A collection records the database revision that it reflects, and catches up, under a lock, when it is behind.
Embedded Chroma is not safe across processes, and an open client never sees another's writes. So each use of it takes a
lock, opens, works and closes. A server needs none of that, and its readers do not wait for each other.
"""

import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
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
SERVER_SECONDS = 120
TRIAL_QUERIES = 20
TOLERANCE = 0.01


def pack(vector: Floats) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(stored: bytes) -> Floats:
    return np.frombuffer(stored, "<f2").astype(np.float32)


class Mended(NamedTuple):
    """How many passages the index should hold, and how it differed."""

    passages: int
    missing: int
    surplus: int
    wrong: int


class VectorIndex:
    def __init__(self, settings: Settings, database: Database, passages: PassageStore, embedder: str) -> None:
        self._settings = settings
        self._database = database
        self._passages = passages
        self._embedder = embedder
        self._folder = settings.home / "chroma"

    def update(self, collection: str, revision: str) -> None:
        with self._open(collection, revision):
            pass

    def nearest(self, scope: Scope, revision: str, queries: Floats, limit: int) -> list[list[str]]:
        """The keys of the nearest passages, for each query."""
        where: Any = {"source_id": {"$in": list(scope.only)}} if scope.only else None
        with self._open(scope.collection, revision) as index:
            return index.query(query_embeddings=queries, n_results=limit, where=where, include=[])["ids"]

    def mend(self, collection: str, revision: str) -> Mended:
        """Compares every key and vector with the database, whatever revision is recorded, and corrects the index."""
        with self._connect() as client, self._database.exclusive(self._name(collection)):
            index = self._index(client, collection)
            held = index.get(include=[])["ids"]
            wrong = [key for keys in batches(held, BATCH_SIZE) for key in self._wrong_among(index, list(keys))]
            for keys in batches(wrong, BATCH_SIZE):
                index.delete(ids=list(keys))
            added, removed = self._catch_up(index, collection, revision)
            self._try_queries(index)
            return Mended(index.count(), len(added.difference(wrong)), len(removed), len(wrong))

    def discard(self, collection: str) -> None:
        """Empties an index that is past mending. Embedded, that is every collection's."""
        if self._settings.chroma_url:
            with self._connect() as client, self._database.exclusive(self._name(collection)):
                client.delete_collection(self._index(client, collection).name)
            return
        with self._database.exclusive("vectors"):
            if self._folder.is_file():
                self._folder.unlink()
            # By name, since the folder may be a link to one that holds other things.
            for file in self._folder.glob("chroma.sqlite3*"):
                file.unlink()
            for segment in self._folder.glob("????????-????-????-????-????????????"):
                shutil.rmtree(segment)

    @contextmanager
    def _open(self, collection: str, revision: str) -> Iterator["Collection"]:
        with self._connect() as client:
            index = self._index(client, collection)
            if (index.metadata or {}).get("revision") != revision:
                with self._database.exclusive(self._name(collection)):
                    self._catch_up(index, collection, revision)
            yield index

    def _name(self, collection: str) -> str:
        return f"assay-{sha256(collection)[:12]}-{self._embedder}"

    def _index(self, client: Any, collection: str) -> "Collection":
        index: Collection = client.get_or_create_collection(
            self._name(collection),
            embedding_function=None,
            configuration={"hnsw": {"space": "cosine", "sync_threshold": 100}},
        )
        return index

    def _catch_up(self, index: "Collection", collection: str, revision: str) -> tuple[set[str], set[str]]:
        """Returns the keys that were added, and those removed."""
        wanted, present = set(self._passages.keys(Scope(collection))), set(index.get(include=[])["ids"])
        for keys in batches(sorted(present - wanted), BATCH_SIZE):
            index.delete(ids=list(keys))
        progress = Progress("Indexing passages", len(wanted - present))
        for keys in batches(sorted(wanted - present), BATCH_SIZE):
            if found := self._passages.get(keys):  # Another process may have removed them since.
                index.upsert(
                    ids=list(found),
                    embeddings=np.array([unpack(vector) for _, vector in found.values()]),
                    metadatas=[{"source_id": passage.work.source_id} for passage, _ in found.values()],
                )
            progress.advance(len(keys))
        index.modify(metadata={"revision": revision})
        return wanted - present, present - wanted

    def _wrong_among(self, index: "Collection", keys: list[str]) -> Iterator[str]:
        stored = self._passages.get(keys)
        held: Any = index.get(ids=keys, include=["embeddings", "metadatas"])
        for key, vector, metadata in zip(held["ids"], held["embeddings"], held["metadatas"], strict=True):
            if key in stored:
                passage, packed = stored[key]
                same_source = metadata == {"source_id": passage.work.source_id}
                if not (same_source and np.allclose(vector, unpack(packed), atol=TOLERANCE)):
                    yield key

    def _try_queries(self, index: "Collection") -> None:
        """A damaged graph can hold every vector and find none. A sound one is approximate, and may miss a few."""
        if sample := self._passages.get(index.get(limit=TRIAL_QUERIES, include=[])["ids"]):
            vectors = np.array([unpack(vector) for _, vector in sample.values()])
            distances = index.query(query_embeddings=vectors, n_results=1, include=["distances"])["distances"] or []
            if 2 * sum(min(found, default=1) < TOLERANCE for found in distances) < len(sample):
                raise StoreError("The vector index does not find its own passages.")

    @contextmanager
    def _connect(self) -> Iterator[Any]:
        import chromadb
        import httpx

        try:
            if self._settings.chroma_url:
                yield self._server
            else:
                with self._database.exclusive("vectors"), _embedded(self._folder) as client:
                    yield client
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        except chromadb.errors.ChromaError as error:
            raise StoreError(f"The vector index failed ({error}). `assay doctor` rebuilds it.") from error

    @cached_property
    def _server(self) -> Any:
        import chromadb
        import httpx

        try:
            url = urlsplit(self._settings.chroma_url or "")
            secure = url.scheme == "https"
            host, port = url.hostname or "", url.port or (443 if secure else 80)
            # Chroma's client has no time limit and no option for one, so a silent server would hold us for ever.
            heartbeat = httpx.URL(scheme=url.scheme, host=host, port=port, path="/api/v2/heartbeat")
            httpx.get(heartbeat, timeout=self._settings.http_timeout).raise_for_status()
            client: Any = chromadb.HttpClient(host, port, secure, None, _options())
        except (ValueError, httpx.InvalidURL) as error:
            raise self._unreachable(error) from error
        for session in (client._server._session, client._admin_client._server._session):
            session.timeout = SERVER_SECONDS
            weakref.finalize(self, session.close)  # The client's own `close` leaves them open.
        weakref.finalize(self, client.close)
        return client

    @staticmethod
    def _unreachable(error: Exception) -> StoreError:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        return StoreError(f"Cannot reach Chroma ({cause}). Start it, or correct ASSAY_CHROMA_URL.")


def _embedded(folder: Path) -> Any:
    import chromadb

    return chromadb.PersistentClient(folder, _options())


def _options() -> Any:
    import chromadb

    return chromadb.config.Settings(anonymized_telemetry=False)
