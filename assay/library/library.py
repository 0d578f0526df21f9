"""Stores documents in collections, and searches them by keyword and vector together."""

from collections import Counter
from collections.abc import Iterator, Sequence

from assay.errors import UnreadableFileError
from assay.inference.models import Models
from assay.inference.network import Floats
from assay.library import passages as cutting
from assay.library.vectors import Mended, VectorIndex, pack, unpack
from assay.progress import Progress, log
from assay.schemas.base import now
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Document, Holding, Passage
from assay.settings import Settings
from assay.store import Store
from assay.store.database import batches
from assay.store.passages import IndexedPassage, PassageStore, Scope
from assay.text.abbreviations import defined_in, in_terms_of
from assay.text.words import american, content_words

# Users' collection names cannot start with a dot.
FETCHED = ".fetched"

QUERIES_AT_ONCE = 32
CANDIDATES = 60
KEYWORD_WEIGHT = 0.4
RERANK_DEPTH = 40
RERANK_WEIGHT = 0.07


def snapshot_of(document: Document) -> Snapshot:
    return Snapshot.of(document, defined_in("\n".join(b.text for b in document.blocks if b.kind != "reference")))


class Library:
    def __init__(self, settings: Settings, store: Store, models: Models) -> None:
        self.sources = store.sources
        self.models = models
        self.passages = PassageStore(store.database, models.embedder.fingerprint)
        self._vectors = VectorIndex(settings, store.database, self.passages, models.embedder.fingerprint)

    def add(
        self,
        snapshot: Snapshot,
        collection: str,
        *,
        path: str | None = None,
        file_hash: str | None = None,
        replacing: Sequence[str] = (),
    ) -> None:
        """The source joins the collection last, so an interrupted addition is simply not there."""
        self.prepare([snapshot])
        if not self.passages.has(snapshot.id):
            raise UnreadableFileError("It has no body text, only headings or references.")
        holding = Holding(
            work=snapshot.work,
            snapshot_id=snapshot.id,
            collection=collection,
            origin="fetched" if collection == FETCHED else "added",
            added_at=now(),
            path=path,
            file_hash=file_hash,
        )
        self.sources.hold(holding, replacing)

    def prepare(self, snapshots: Sequence[Snapshot]) -> None:
        """The slow part of adding. Short texts are best given together, which keeps every core busy."""
        embedder = self.models.embedder
        new = [snapshot for snapshot in snapshots if not self.passages.has(snapshot.id)]
        pieces = [(snapshot, passage) for snapshot in new for passage in cutting.cut(snapshot, embedder)]
        if pieces:
            vectors = embedder.embed_passages([cutting.text_to_embed(passage, embedder) for _, passage in pieces])
            self.sources.save(*{snapshot.id: snapshot for snapshot, _ in pieces}.values())
            self.passages.save(
                [IndexedPassage(passage, pack(vector)) for (_, passage), vector in zip(pieces, vectors, strict=True)],
                [cutting.keywords(passage, snapshot) for snapshot, passage in pieces],
            )

    def keep(self, document: Document) -> list[Passage]:
        """Stores a text so that it can be quoted, without indexing it."""
        snapshot = snapshot_of(document)
        self.sources.save(snapshot)
        return cutting.cut(snapshot, self.models.embedder)

    def embed_missing(self, collection: str) -> None:
        """Reads the sources that were added under another embedding model."""
        if unread := self.passages.snapshots_without_passages(collection):
            log.info("Indexing %d sources again, for the embedding model %s", len(unread), self.models.embedder.name)
            progress = Progress("Indexing sources", len(unread))
            for snapshot_id in unread:
                self.prepare([self.sources.read_snapshot(snapshot_id)])
                progress.advance()

    def update_index(self, collection: str) -> None:
        """Search does this when it must; doing it after an addition keeps the next search quick."""
        if revision := self._current_revision(collection):
            self._vectors.update(collection, revision)

    def mend_index(self, collection: str) -> Mended:
        """Search trusts the revision that the index records. This compares what it really holds."""
        return self._vectors.mend(collection, self._current_revision(collection) or "")

    def discard_index(self, collection: str) -> None:
        self._vectors.discard(collection)

    def search(self, query: str, scope: Scope, limit: int, per_source: int | None = None) -> list[Passage]:
        [found] = self.retrieve([query], scope, max(limit, RERANK_DEPTH), per_source)
        return self.rerank(query, found)[:limit]

    def search_each(self, queries: Sequence[str], scope: Scope, limit: int) -> Iterator[list[Passage]]:
        for batch in batches(queries, QUERIES_AT_ONCE):
            for query, found in zip(batch, self.retrieve(batch, scope, max(limit, RERANK_DEPTH)), strict=True):
                yield self.rerank(query, found)[:limit]

    def retrieve(
        self, queries: Sequence[str], scope: Scope, limit: int, per_source: int | None = None
    ) -> list[list[Passage]]:
        """The quick first stage of a search, for each query. `per_source` keeps one work from crowding out the rest."""
        revision = self._current_revision(scope.collection)
        if not revision or not queries:
            return [[] for _ in queries]
        depth = max(limit * (3 if per_source else 1), CANDIDATES)
        vectors = self.models.embedder.embed_queries(queries)
        nearest = self._vectors.nearest(scope, revision, vectors, depth)
        matches = [self.passages.match(scope, _search_words(query), depth) for query in queries]
        return [
            _varied(self._fuse(*found), per_source)[:limit] for found in zip(vectors, nearest, matches, strict=True)
        ]

    def rerank(self, query: str, found: Sequence[Passage]) -> list[Passage]:
        """Adds the reranker's opinion to the scores of the first few. The rest stay behind them."""
        head, tail = found[:RERANK_DEPTH], found[RERANK_DEPTH:]
        relevance = self.relevance(query, head)
        bonuses = [*relevance, *[min(relevance, default=0.0)] * len(tail)]
        rescored = (_scored(p, p.score + RERANK_WEIGHT * bonus) for p, bonus in zip(found, bonuses, strict=True))
        return sorted(rescored, key=lambda passage: -passage.score)

    def relevance(self, query: str, found: Sequence[Passage]) -> list[float]:
        return self.models.reranker.score(query, [self.worded_for(query, passage) for passage in found])

    def worded_for(self, query: str, passage: Passage) -> str:
        """The passage under its title and heading, with abbreviations as the query has them."""
        return in_terms_of(query, passage.in_context, self.sources.snapshot(passage.snapshot_id).abbreviations)

    def _fuse(self, query: Floats, nearest: list[str], matches: dict[str, float]) -> list[Passage]:
        """Cosine, plus the keyword score scaled from 0 to 1."""
        best = max(matches.values(), default=0.0)
        floor = min(matches.values()) if len(matches) >= CANDIDATES else 0.0
        keyword = {key: (score - floor) / ((best - floor) or 1) for key, score in matches.items()}
        found = self.passages.get(list(dict.fromkeys([*nearest, *matches])))
        fused = (
            _scored(passage, float(unpack(vector) @ query) + KEYWORD_WEIGHT * keyword.get(key, 0))
            for key, (passage, vector) in found.items()
        )
        return sorted(fused, key=lambda passage: (-passage.score, passage.key))

    def _current_revision(self, collection: str) -> str | None:
        """The collection's revision, once this embedder has read all that it holds."""
        revision = self.sources.revision(collection)
        self.embed_missing(collection)
        return revision


def _varied(ranked: list[Passage], per_source: int | None) -> list[Passage]:
    """Moves a source's passages past its share to the end."""
    seen: Counter[str] = Counter()

    def is_surplus(passage: Passage) -> bool:
        seen[passage.snapshot_id] += 1
        return per_source is not None and seen[passage.snapshot_id] > per_source

    return sorted(ranked, key=is_surplus)


def _scored(passage: Passage, score: float) -> Passage:
    return passage.model_copy(update={"score": score})


def _search_words(query: str) -> list[str]:
    return content_words(f"{query} {american(query)}")
