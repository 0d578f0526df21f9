"""A SearXNG server, which passes a search on to other engines."""

import re

from pydantic import BaseModel, Field

from assay.library.extraction.text import one_line
from assay.schemas.sources import Filters, SearchOutcome
from assay.settings import Settings
from assay.sources.api import Api, Terms
from assay.sources.http import Deadline
from assay.sources.queries import keyword_queries, sentence_query
from assay.sources.records import day_of
from assay.sources.service import Service
from assay.sources.web.hits import time_range, web_hit
from assay.store.database import Database

_ADVICE = {403: "add json to search.formats in its settings.yml", 429: "exempt this machine from its limiter"}
_DOMAIN = re.compile(r"[\w.-]+")


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: str | None = Field(None, alias="publishedDate")


class _Results(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[list[str] | str] = []


class Searxng(Service):
    name = "SearXNG"
    max_results = 100

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.searxng_url or "")
        self._api = Api(self.name, self.url, Terms(advice=_ADVICE), settings, database)

    def queries(self, query: str, filters: Filters) -> list[str]:
        """Not all its engines know `site:`, so the looser queries go without."""
        if not (sentence := sentence_query(query)):
            return []
        sites = " OR ".join(f"site:{domain}" for domain in filters.include_domains if _DOMAIN.fullmatch(domain))
        return list(dict.fromkeys([f"{sentence} {sites}".strip(), *keyword_queries(query)[-2:]]))

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        parameters = {"q": query, "format": "json", "time_range": time_range(filters.since)}
        reply = self._api.get("/search", parameters, _Results, deadline)
        if reply.unresponsive_engines and not reply.results:
            engines = (entry if isinstance(entry, str) else ": ".join(entry) for entry in reply.unresponsive_engines)
            raise self._api.failure(f"its engines did not answer ({one_line(', '.join(engines))[:200]})")
        hits = (web_hit(result.url, result.title, result.content, day_of(result.published)) for result in reply.results)
        return SearchOutcome(candidates=list(filter(None, hits))[:size])
