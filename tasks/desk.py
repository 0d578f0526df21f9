"""What gathering works with: searches, fetches and passages, with all that they turn up kept for the run."""

import threading
from collections.abc import Sequence
from functools import cached_property

from assay.errors import InputError, SourceUnavailableError, UnreadableFileError
from assay.gate.independence import same_work
from assay.library.passages import cut
from assay.progress import log
from assay.runs.inputs import checked_text
from assay.runs.run import Run
from assay.schemas.results import Gap
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Candidate, Passage, SourceName, Work
from assay.sources.filters import allows_address
from assay.sources.web.hits import web_hit
from assay.tasks import fetching
from assay.tasks.searching import library_scope, mark_down, mark_services_down, search, usable_sources
from assay.tasks.workspace import Workspace

PASSAGES_A_QUERY = 60
PASSAGES_A_WORK = 16
CANDIDATES_A_SOURCE = 2
MIN_PAPER_RELEVANCE = -4.0
MAX_PARTS = 5


class RunDesk:
    """Safe to use from several threads."""

    def __init__(self, space: Workspace, run: Run) -> None:
        self._space = space
        self._run = run
        self._scope = library_scope(run)
        self._lock = threading.Lock()
        self._hits: dict[str, Candidate] = {}
        self._relevance: dict[str, float] = {}
        self._texts_shown = [run.request.question or "", run.request.context]
        self.found = usable_sources(space, run)
        self.library_passages: list[Passage] = []
        self.sources_asked: set[SourceName] = set()
        self.parts_searched: set[int] = set()

    @property
    def sources(self) -> list[SourceName]:
        return list(self.found.sources)

    def divide(self, parts: Sequence[str]) -> list[str]:
        self.found.parts = [checked_text(part, "A part") for part in parts[:MAX_PARTS]]
        self._run.record("gather", "plan", " | ".join(self.found.parts))
        return self.found.parts

    def search(self, source: SourceName, query: str, part: int = 0) -> Sequence[Passage] | Sequence[Candidate]:
        if source not in self.found.sources:
            raise InputError(f"{source} cannot be searched. Use {', '.join(self.sources) or 'nothing more'}.")
        query = checked_text(query, "The query")
        log.info("Searching %s: %s", source, query)
        self.sources_asked.add(source)
        try:
            found = self._search_library(query) if source == "library" else self._search_outside(source, query, part)
        except SourceUnavailableError as error:
            self._run.record("gather", "search_failed", str(error), source=source, query=query)
            with self._lock:
                mark_down(self.found, source, str(error))
            raise
        self.parts_searched.add(part)
        hits = list(dict.fromkeys(each.work.source_id for each in found))
        self._run.record("gather", "search", f"{source}: {query}", source=source, query=query, hits=hits)
        return found

    def fetch(self, name: str) -> Snapshot:
        hit = self._hits.get(name) or self._hit_at(name)
        with self._lock:
            if hit not in self.found.papers:
                if len(self.found.papers) >= self._run.request.limits.sources:
                    raise InputError("No more sources may be fetched.")
                self.found.papers.append(hit)  # If it fails now, the ingest step tries again and reports the gap.
        try:
            return fetching.fetch(self._space, self._run, "gather", hit)[0]
        except UnreadableFileError as error:
            raise InputError(f"{name} could not be read: {error}") from error

    def retrieve(self, query: str) -> list[Passage]:
        found = self._search_library(query) if "library" in self.found.sources else []
        if scope := self.found.fetched_scope:
            found = [*found, *self._kept(self._space.library.search(query, scope, PASSAGES_A_QUERY, PASSAGES_A_WORK))]
        return sorted(found, key=lambda passage: -passage.score)

    def read_section(self, source_id: str, title: str) -> list[Passage]:
        snapshot, wanted = self._snapshot(source_id), title.strip().casefold()

        def is_under_it(passage: Passage) -> bool:
            headings = (snapshot.text_of(heading) for heading in snapshot.headings_at(passage.start))
            return wanted in (name.casefold() for name in (*headings, passage.section or ""))

        passages = list(filter(is_under_it, cut(snapshot, self._space.models.embedder)))
        if not passages:
            raise InputError(f"No such section. It has: {'; '.join(section.title for section in snapshot.sections)}")
        # Chosen on purpose, so it ranks with the best that searching has found.
        best = max(self.found.passages.values(), default=1.0)
        return self._kept([passage.model_copy(update={"score": best}) for passage in passages])

    def best_hits(self) -> list[Candidate]:
        relevant = (name for name, score in self._relevance.items() if score >= MIN_PAPER_RELEVANCE)
        return [self._hits[name] for name in sorted(relevant, key=lambda name: (-self._relevance[name], name))]

    def _search_library(self, query: str) -> list[Passage]:
        passages = self._kept(self._space.library.search(query, self._scope, PASSAGES_A_QUERY, PASSAGES_A_WORK))
        self.library_passages += passages
        return passages

    def _search_outside(self, source: SourceName, query: str, part: int) -> list[Candidate]:
        limit = CANDIDATES_A_SOURCE * self._run.request.limits.sources
        outcome = search(self._space, self._run, source, query, limit, self.found.services_down)
        fresh = [c for c in outcome.candidates if c.work.retraction != "retracted" and not self._in_library(c)]
        subject = self.found.parts[part - 1] if 0 < part <= len(self.found.parts) else self._run.request.question
        scores = self._space.models.reranker.score(subject or "", [f"{c.work.title}\n{c.summary}" for c in fresh])
        with self._lock:
            mark_services_down(self.found, outcome.failed)
            if outcome.incomplete and not outcome.failed:
                detail = f"The search of {source} is partial: {outcome.incomplete}"
                self.found.gaps.append(Gap(topic=query, detail=detail, category="access_denied"))
            for score, hit in zip(scores, fresh, strict=True):
                self._relevance[hit.work.source_id] = max(score, self._relevance.get(hit.work.source_id, score))
                self._hits.setdefault(hit.work.source_id, hit)
        return [hit for _, hit in sorted(zip(scores, fresh, strict=True), key=lambda scored: -scored[0])]

    def _kept(self, passages: list[Passage]) -> list[Passage]:
        with self._lock:
            self.found.passages = {passage.key: passage.score for passage in passages} | self.found.passages
            self._texts_shown += [passage.text for passage in passages]
        return passages

    def _hit_at(self, address: str) -> Candidate:
        """Only an address that the run has met: one made up by a model could carry the user's text to a stranger."""
        if hit := next((hit for hit in list(self._hits.values()) if hit.work.locator == address), None):
            return hit
        met = "web" in self._run.request.sources and any(address in text for text in self._texts_shown)
        hit = web_hit(address, None, None) if met and allows_address(self._run.request.filters, address) else None
        if hit is None:
            raise InputError("Only a search's hit, or a web address in the question or a source, can be fetched.")
        return hit

    def _snapshot(self, source_id: str) -> Snapshot:
        sources = self._space.store.sources
        for scope in (self.found.fetched_scope, self._scope if "library" in self.found.sources else None):
            if scope and source_id in (scope.only or [source_id]):
                for holding in sources.holdings(scope.collection, source_id):
                    return sources.snapshot(holding.snapshot_id)
        raise InputError(f"{source_id} is not in the library and has not been fetched.")

    def _in_library(self, hit: Candidate) -> bool:
        if "library" not in self.found.sources:
            return False
        return any(same_work(hit.work, work) for work in self._library_works)

    @cached_property
    def _library_works(self) -> list[Work]:
        works = (holding.work for holding in self._space.store.sources.holdings(self._scope.collection))
        return [work for work in works if not self._scope.only or work.source_id in self._scope.only]
