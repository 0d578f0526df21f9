"""Searches that were answered in full are reused by later runs."""

from collections.abc import Callable
from datetime import timedelta

from assay.schemas.sources import SearchOutcome
from assay.settings import Settings
from assay.store.database import Database
from assay.store.memos import Memos


class SearchCache:
    def __init__(self, settings: Settings, database: Database, service: str) -> None:
        self._memos = Memos(database, f"search {service}", timedelta(hours=settings.search_cache_hours))

    def remember(self, key: str, search: Callable[[], SearchOutcome]) -> SearchOutcome:
        outcome = self._memos.get(key, SearchOutcome)
        if outcome is None:
            outcome = search()
            if not outcome.incomplete:
                self._memos.put(key, outcome)
        return outcome
