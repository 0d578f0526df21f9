"""One search service, and a source that asks several at once."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import zip_longest
from typing import Protocol, Self, TypeVar

from assay.errors import SourceUnavailableError
from assay.schemas.sources import NO_FILTERS, Candidate, Filters, SearchOutcome
from assay.settings import Settings
from assay.sources.base import distinct
from assay.sources.caching import SearchCache
from assay.sources.filters import allows
from assay.sources.http import Deadline
from assay.store.database import Database

# One search, with its retries and looser queries, has this share of `http_timeout`: 14 s by default.
_PATIENCE = 0.7
# Asked for when results will be dropped by domain, so that enough are left.
_SURPLUS = 4


class Named(Protocol):
    name: str


N = TypeVar("N", bound=Named)
T = TypeVar("T")


class Service(ABC):
    name: str
    max_results: int

    def __init__(self, settings: Settings, database: Database, url: str) -> None:
        self.url = url.rstrip("/")
        self._patience = patience(settings)
        self._cache = SearchCache(settings, database, self.name)

    def search(self, query: str, limit: int, filters: Filters) -> SearchOutcome:
        """Loosens the query until it finds something that the filters allow."""
        by_domain = filters.include_domains or filters.exclude_domains
        size = min(limit * _SURPLUS if by_domain else limit, self.max_results)
        deadline = self.deadline()
        for text in self.queries(query, filters):
            key = f"{self.url} {size} {filters.model_dump_json()} {text}"
            outcome = self._cache.remember(key, partial(self.ask, text, size, filters, deadline))
            outcome.candidates = [candidate for candidate in outcome.candidates if allows(filters, candidate)]
            if outcome.candidates or outcome.incomplete:
                return outcome
        return SearchOutcome(candidates=[])

    def deadline(self) -> Deadline:
        return Deadline(self._patience)

    def covers(self, filters: Filters) -> bool:
        """False if the filters rule out all that it has, so that it need not be asked."""
        return True

    def probe(self) -> None:
        self.ask("research", 1, NO_FILTERS, self.deadline())

    @abstractmethod
    def queries(self, query: str, filters: Filters) -> list[str]:
        """The user's plain words in the service's own syntax, from strict to loose."""

    @abstractmethod
    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        """The results of one of those queries."""


class CombinedSource:
    def __init__(self, name: str, services: Sequence[Service]) -> None:
        self._name = name
        self._services = services

    @property
    def services(self) -> list[str]:
        return [service.name for service in self._services]

    def without(self, names: Collection[str]) -> Self:
        view = copy.copy(self)
        view._services = [service for service in self._services if service.name not in names]
        return view

    def search(self, query: str, limit: int, filters: Filters = NO_FILTERS) -> SearchOutcome:
        self._require_a_service()
        covering = [service for service in self._services if service.covers(filters)]
        outcomes, failed = ask_each(covering, lambda service: service.search(query, limit, filters))
        if failed and not outcomes:
            raise outage(failed)
        ranks = zip_longest(*(outcome.candidates for outcome in outcomes))
        found = distinct(candidate for rank in ranks for candidate in rank if candidate)
        reasons = [*failed.values(), *(outcome.incomplete for outcome in outcomes if outcome.incomplete)]
        readable = [candidate for candidate in found if self._is_readable(candidate)]
        return SearchOutcome(candidates=readable[:limit], incomplete="; ".join(reasons) or None, failed=failed)

    def probe(self) -> None:
        self._require_a_service()
        down = self.probe_services()
        if len(down) == len(self._services):
            raise outage(down)

    def probe_services(self) -> dict[str, str]:
        return ask_each(self._services, lambda service: service.probe())[1]

    def _is_readable(self, candidate: Candidate) -> bool:
        return True

    def _require_a_service(self) -> None:
        if not self._services:
            raise SourceUnavailableError(f"{self._name} unavailable: each of its services is down or set to off")


def ask_each(services: Sequence[N], ask: Callable[[N], T]) -> tuple[list[T], dict[str, str]]:
    """Asks all at once. Returns the answers, in order, and the reason of each service that gave none."""
    answers, failed = [], {}
    with ThreadPoolExecutor(max(len(services), 1), thread_name_prefix="service") as pool:
        pending = {service.name: pool.submit(copy_context().run, ask, service) for service in services}
    for name, future in pending.items():
        try:
            answers.append(future.result())
        except SourceUnavailableError as error:
            failed[name] = str(error)
    return answers, failed


def outage(failed: dict[str, str]) -> SourceUnavailableError:
    return SourceUnavailableError("; ".join(failed.values()))


def patience(settings: Settings) -> float:
    return settings.http_timeout * _PATIENCE


def is_on(url: str | None) -> bool:
    return url is not None and url.strip().lower() not in ("", "off")
