"""The parts that tasks are built from. Tasks pass ids, and find everything else here."""

import threading
from functools import cache, cached_property
from typing import TYPE_CHECKING

from assay.engines.base import Engine
from assay.engines.local import LocalEngine
from assay.inference.models import Models
from assay.library.library import Library
from assay.runs.inputs import check_request
from assay.runs.prices import check_prices
from assay.runs.run import Run
from assay.schemas.requests import Request
from assay.schemas.sources import SourceName
from assay.settings import Settings, load_settings
from assay.sources.base import Source
from assay.store import Store
from assay.tasks.keys import anthropic_key, with_source_keys

if TYPE_CHECKING:
    from assay.sources.arxiv.source import ArxivSource
    from assay.sources.fetching import Fetcher
    from assay.sources.retractions import Retractions
    from assay.sources.scholar import ScholarSource
    from assay.sources.web import WebSource

_opening = threading.Lock()


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.models = Models(settings)
        self.library = Library(settings, self.store, self.models)
        self.interrupted = threading.Event()
        self.gate_slots = {
            "local": threading.Semaphore(settings.gate_workers),
            "claude": threading.Semaphore(settings.claude_workers),
        }

    def run(self, run_id: str) -> Run:
        return Run(self.store, self.settings.home, run_id)

    def engine(self, run: Run) -> Engine:
        if run.request.engine == "local":
            return LocalEngine(self.library)
        from assay.engines.claude.engine import ClaudeEngine

        return ClaudeEngine(self.settings, self.library, run, anthropic_key)

    def check(self, request: Request) -> None:
        """Refuses what could not be run, before anything is stored or spent."""
        check_request(self.store, request)
        if request.engine == "claude":
            anthropic_key()
            check_prices(self.settings, request)

    def source(self, name: SourceName) -> Source:
        return self.arxiv if name == "arxiv" else self.web if name == "web" else self.scholar

    @cached_property
    def arxiv(self) -> "ArxivSource":
        from assay.sources.arxiv.source import ArxivSource

        return ArxivSource(self.settings, self.store.database)

    @cached_property
    def web(self) -> "WebSource":
        from assay.sources.web import WebSource

        return WebSource(with_source_keys(self.settings), self.store.database, self.fetcher)

    @cached_property
    def scholar(self) -> "ScholarSource":
        from assay.sources.scholar import ScholarSource

        return ScholarSource(with_source_keys(self.settings), self.store.database, self.fetcher)

    @cached_property
    def retractions(self) -> "Retractions":
        from assay.sources.retractions import Retractions

        return Retractions(with_source_keys(self.settings), self.store.database)

    @cached_property
    def fetcher(self) -> "Fetcher":
        from assay.sources.fetching import Fetcher

        return Fetcher(self.settings)


def workspace() -> Workspace:
    """The workspace for the current settings, shared by the whole process."""
    with _opening:
        return _open(load_settings())


@cache
def _open(settings: Settings) -> Workspace:
    return Workspace(settings)
