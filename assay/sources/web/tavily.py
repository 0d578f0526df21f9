"""Tavily's search, which sends the text of most pages along with the hits."""

import re
from datetime import timedelta
from http import HTTPStatus

from pydantic import BaseModel

from assay.library.extraction.text import clean
from assay.schemas.sources import Filters, SearchOutcome
from assay.settings import Settings
from assay.sources.api import Api, Terms
from assay.sources.http import Deadline
from assay.sources.queries import sentence_query
from assay.sources.records import day_of
from assay.sources.service import Service
from assay.sources.web.hits import time_range, web_hit
from assay.store.database import Database
from assay.store.memos import Memos

_INTERVAL = 0.6
_USED_UP = "its plan or spending cap is used up"
_ADVICE = {401: "check ASSAY_TAVILY_API_KEY", 432: _USED_UP, 433: _USED_UP}
_MARKDOWN = re.compile(r"(?<!\S)#{1,6} |\*\*|`|!?\[([^\[\]]*)\]\([^()\s]*\)")


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    raw_content: str | None = None
    published_date: str | None = None


class _Results(BaseModel):
    results: list[_Result]


class _Refusal(BaseModel):
    detail: object


class _PageText(BaseModel):
    markdown: str


class Tavily(Service):
    name = "Tavily"
    max_results = 20

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.tavily_url)
        terms = Terms(interval=_INTERVAL, key=settings.tavily_api_key, advice=_ADVICE)
        self._api = Api(self.name, self.url, terms, settings, database)
        # A page's text outlives the cached search that found it.
        self._pages = Memos(database, "Tavily pages", timedelta(days=1, hours=settings.search_cache_hours))

    def queries(self, query: str, filters: Filters) -> list[str]:
        """Only one: each costs a credit, and Tavily does not need every word to match."""
        return [sentence] if (sentence := sentence_query(query)) else []

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        limits = {
            "time_range": time_range(filters.since),
            "include_domains": filters.include_domains,
            "exclude_domains": filters.exclude_domains,
        }
        body = {"query": query, "search_depth": "basic", "max_results": size, "include_raw_content": "markdown"}
        reply = self._api.request("/search", {}, deadline, json=body | {k: v for k, v in limits.items() if v})
        candidates = []
        for result in self._api.parse(reply, _Results).results:
            snippet = _MARKDOWN.sub(r"\1", result.content or "")
            if candidate := web_hit(result.url, result.title, snippet, day_of(result.published_date)):
                candidates.append(candidate)
                if markdown := clean(result.raw_content or "").strip():
                    self._pages.put(candidate.work.locator, _PageText(markdown=markdown))
        return SearchOutcome(candidates=candidates)

    def probe(self) -> None:
        """An empty query is refused free of charge, and only after the key has been accepted."""
        refusals = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
        reply = self._api.request("/search", {}, self.deadline(), json={"query": ""}, also=refusals)
        self._api.parse(reply, _Refusal if reply.status in refusals else _Results)

    def markdown_of(self, address: str) -> str | None:
        """The page's text, if it came with a recent search."""
        page = self._pages.get(address, _PageText)
        return page.markdown if page else None
