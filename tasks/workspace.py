"""The parts that tasks are built from. Tasks pass ids, and find everything else here."""

import threading
from functools import cache, cached_property
from typing import TYPE_CHECKING

from assay.engines.base import Engine
from assay.engines.local import LocalEngine
from assay.inference.models import Models
from assay.library.library import Library
from assay.runs.run import Run
from assay.schemas.sources import SourceName
from assay.settings import Settings, load_settings
from assay.sources.base import Source
from assay.store import Store

if TYPE_CHECKING:
    from assay.sources.arxiv.source import ArxivSource

_opening = threading.Lock()


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.models = Models(settings)
        self.library = Library(settings, self.store, self.models)

    def run(self, run_id: str) -> Run:
        return Run(self.store, self.settings.home, run_id)

    def engine(self, run: Run) -> Engine:
        return LocalEngine(self.library)

    def source(self, name: SourceName) -> Source:
        return self.arxiv

    @cached_property
    def arxiv(self) -> "ArxivSource":
        from assay.sources.arxiv.source import ArxivSource

        return ArxivSource(self.settings, self.store.database)


def workspace() -> Workspace:
    """The workspace for the current settings, shared by the whole process."""
    with _opening:
        return _open(load_settings())


@cache
def _open(settings: Settings) -> Workspace:
    return Workspace(settings)
