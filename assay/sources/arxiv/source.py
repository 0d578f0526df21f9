"""arXiv as a source: paced, and cached."""

from functools import partial

from assay.schemas.sources import NO_FILTERS, Filters, Retraction, SearchOutcome
from assay.settings import Settings
from assay.sources.arxiv.client import ArxivClient
from assay.sources.arxiv.ids import ArxivId
from assay.sources.arxiv.queries import queries_for
from assay.sources.filters import allows_address
from assay.sources.http import Deadline
from assay.sources.pacing import turn
from assay.sources.queries import subject_first
from assay.sources.queueing import Queue
from assay.sources.service import CombinedSource, Service, is_on
from assay.store.database import Database
from assay.text.words import american


class Arxiv(Service):
    name = "arXiv"
    max_results = 2000

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.arxiv_url)
        self._queue = Queue()
        self.client = ArxivClient(
            settings.arxiv_url,
            turn=partial(turn, database, "arxiv", settings.arxiv_interval),
            timeout=settings.http_timeout,
            retries=settings.http_retries,
            backoff=settings.http_backoff,
        )

    def covers(self, filters: Filters) -> bool:
        return allows_address(filters, "https://arxiv.org")

    def queries(self, query: str, filters: Filters) -> list[str]:
        return queries_for(subject_first(american(query)), filters.since)

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        with self._queue.place(deadline):
            return self.client.search(query, size, deadline)

    def probe(self) -> None:
        self.ask("all:research", 1, NO_FILTERS, self.deadline())

    def retraction(self, arxiv_id: str, deadline: Deadline) -> Retraction:
        """Whether the latest version is a withdrawal."""
        with self._queue.place(deadline):
            found = self.client.lookup([ArxivId(arxiv_id)], deadline)
        return found[0].work.retraction if found else "unknown"


class ArxivSource(CombinedSource):
    def __init__(self, settings: Settings, database: Database) -> None:
        arxiv = Arxiv(settings, database)
        super().__init__("arXiv", [arxiv] if is_on(settings.arxiv_url) else [])
        self.client = arxiv.client
