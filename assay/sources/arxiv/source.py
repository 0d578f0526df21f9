"""arXiv as a source: paced, and cached."""

from datetime import timedelta
from functools import partial

from assay.schemas.sources import SearchOutcome
from assay.settings import Settings
from assay.sources.arxiv.client import ArxivClient
from assay.sources.arxiv.queries import queries_for
from assay.sources.pacing import turn
from assay.store.database import Database
from assay.store.memos import Memos
from assay.text.words import american, telling_words


class ArxivSource:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.client = ArxivClient(
            settings.arxiv_url,
            turn=partial(turn, database, "arxiv", settings.arxiv_interval),
            timeout=settings.http_timeout,
            retries=settings.http_retries,
            backoff=settings.http_backoff,
        )
        self._cache = Memos(database, f"search {settings.arxiv_url}", timedelta(hours=settings.search_cache_hours))

    def search(self, query: str, limit: int) -> SearchOutcome:
        """Loosens the query until it finds something."""
        for arxiv_query in queries_for(telling_words(american(query))):
            outcome = self._cached_search(arxiv_query, limit)
            if outcome.candidates:
                return outcome
        return SearchOutcome(candidates=[])

    def probe(self) -> None:
        self.client.search("all:research", 1)

    def _cached_search(self, query: str, limit: int) -> SearchOutcome:
        key = f"{limit} {query}"
        outcome = self._cache.get(key, SearchOutcome)
        if outcome is None:
            outcome = self.client.search(query, limit)
            if not outcome.incomplete:
                self._cache.put(key, outcome)
        return outcome
