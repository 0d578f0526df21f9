"""Wikipedia's search, and its articles as plain text."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar
from urllib.parse import quote, unquote, urlsplit

from pydantic import BaseModel

from assay.errors import UnreadableFileError
from assay.library.extraction.text import clean, one_line
from assay.progress import log
from assay.schemas.sources import Block, Candidate, Document, Filters, SearchOutcome
from assay.settings import Settings
from assay.sources.api import Api, Parameters, Terms
from assay.sources.filters import allows_address
from assay.sources.http import Deadline
from assay.sources.queries import keyword_queries
from assay.sources.records import day_of
from assay.sources.service import Service
from assay.sources.web.hits import web_hit
from assay.store.database import Database

Q = TypeVar("Q", bound=BaseModel)

# Wikipedia allows 200 requests a minute to a caller who names a contact, and 10 to others.
_INTERVAL_WITH_CONTACT, _INTERVAL_WITHOUT = 0.3, 6.0
_HEADING = re.compile(r"(={2,6}) ?(.+?) ?\1")
_BACK_MATTER = re.compile(
    r"references|notes|footnotes|citations|sources|bibliography|works cited|further reading|external links|see also"
    r"|notes and references|references and notes|explanatory notes|general references",
    re.IGNORECASE,
)


class _Hit(BaseModel):
    title: str
    snippet: str = ""
    timestamp: str | None = None


class _Hits(BaseModel):
    search: list[_Hit]


class _Page(BaseModel):
    extract: str = ""


class _Pages(BaseModel):
    pages: list[_Page]


class _Error(BaseModel):
    code: str


class _Reply(BaseModel, Generic[Q]):
    query: Q | None = None
    error: _Error | None = None


class Wikipedia(Service):
    name = "Wikipedia"
    max_results = 50

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.wikipedia_url)
        terms = Terms(
            interval=_INTERVAL_WITH_CONTACT if settings.contact_email else _INTERVAL_WITHOUT,
            in_series=True,
            wants_contact=True,
            advice={} if settings.contact_email else {429: "set ASSAY_CONTACT_EMAIL for a higher limit"},
        )
        self._api = Api(self.name, self.url, terms, settings, database)
        self._articles = f"{self.url}/wiki/"
        self._owes_a_hint = not settings.contact_email

    def covers(self, filters: Filters) -> bool:
        return allows_address(filters, self.url)

    def queries(self, query: str, filters: Filters) -> list[str]:
        return keyword_queries(query)

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        found = self._query({"list": "search", "srsearch": query, "srlimit": size}, _Reply[_Hits], deadline)
        return SearchOutcome(candidates=list(filter(None, map(self._candidate, found.search))))

    def has(self, address: str) -> bool:
        return address.startswith(self._articles)

    def read(self, candidate: Candidate) -> Document:
        title = unquote(urlsplit(candidate.work.locator).path.partition("/wiki/")[2]).replace("_", " ")
        wanted: Parameters = {"prop": "extracts", "explaintext": 1, "redirects": 1, "titles": title}
        pages = self._query(wanted, _Reply[_Pages], self.deadline()).pages
        blocks = list(_blocks(pages[0].extract)) if pages else []
        if not blocks:
            raise UnreadableFileError("Wikipedia has no such article now")
        return Document(work=candidate.work, blocks=blocks)

    def _candidate(self, hit: _Hit) -> Candidate | None:
        address = self._articles + quote(one_line(hit.title).replace(" ", "_"), safe="/:,()")
        if candidate := web_hit(address, hit.title, hit.snippet):
            # The last edit dates the text, but is not the year first posted that a citation shows.
            candidate.published = day_of(hit.timestamp)
        return candidate

    def _query(self, parameters: Parameters, shape: type[_Reply[Q]], deadline: Deadline) -> Q:
        if self._owes_a_hint:
            self._owes_a_hint = False
            log.info("Wikipedia allows one request in 6 s without a contact. Set ASSAY_CONTACT_EMAIL to go faster.")
        parameters = {"action": "query", "format": "json", "formatversion": 2, **parameters}
        reply = self._api.get("/w/api.php", parameters, shape, deadline)
        if reply.error:
            raise self._api.failure(f"it rejected the request ({one_line(reply.error.code)[:80]})")
        if reply.query is None:
            raise self._api.failure("its reply held no results")
        return reply.query


def _blocks(extract: str) -> Iterator[Block]:
    in_back_matter = False
    for line in filter(None, map(one_line, clean(extract).split("\n"))):
        if heading := _HEADING.fullmatch(line):
            level = len(heading[1]) - 1
            if level == 1:  # Deeper down, "Sources" is as likely to be of a vitamin as of the article.
                in_back_matter = bool(_BACK_MATTER.fullmatch(heading[2]))
            yield Block(kind="heading", text=heading[2], level=level)
        else:
            yield Block(kind="reference" if in_back_matter else "text", text=line)
