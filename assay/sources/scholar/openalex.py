"""OpenAlex: a catalogue of works in every field."""

from urllib.parse import quote

from pydantic import BaseModel

from assay.schemas.sources import Candidate, Filters, Retraction, SearchOutcome
from assay.settings import Settings
from assay.sources.api import Api, Parameters, Terms
from assay.sources.http import Deadline
from assay.sources.queries import keyword_queries
from assay.sources.records import arxiv_id_in, day_of, identified, plain_text, web_address
from assay.sources.scholar.dois import doi_address, parse_doi
from assay.sources.service import Service
from assay.store.database import Database

_CHECK_KEY = "check ASSAY_OPENALEX_API_KEY"
_ADVICE = {
    401: _CHECK_KEY,
    403: _CHECK_KEY,
    429: "its daily allowance may be used up; ASSAY_OPENALEX_API_KEY raises it",
}


class _Named(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _Named | None = None


class _Location(BaseModel):
    landing_page_url: str | None = None
    pdf_url: str | None = None
    source: _Named | None = None


class _Work(BaseModel):
    id: str
    doi: str | None = None
    title: str | None = None
    display_name: str | None = None
    publication_year: int | None = None
    publication_date: str | None = None
    is_retracted: bool | None = None
    authorships: list[_Authorship] | None = None
    primary_location: _Location | None = None
    best_oa_location: _Location | None = None
    locations: list[_Location] | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None

    @property
    def retraction(self) -> Retraction:
        return "unknown" if self.is_retracted is None else "retracted" if self.is_retracted else "no_notice"


class _Works(BaseModel):
    results: list[_Work]


_FIELDS = ",".join(_Work.model_fields)


class OpenAlex(Service):
    name = "OpenAlex"
    max_results = 100

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.openalex_url)
        terms = Terms(key=settings.openalex_api_key, key_in_address=True, advice=_ADVICE)
        self._api = Api(self.name, self.url, terms, settings, database)

    def queries(self, query: str, filters: Filters) -> list[str]:
        return keyword_queries(query)

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        period = f"from_publication_date:{filters.since}" if filters.since else None
        parameters: Parameters = {"search": query, "filter": period, "per_page": size, "select": _FIELDS}
        works = self._api.get("/works", parameters, _Works, deadline).results
        return SearchOutcome(candidates=list(filter(None, map(_candidate, works))))

    def probe(self) -> None:
        """A list costs a tenth of a search and, unlike a free look-up, shows whether the allowance is used up."""
        self._api.get("/works", {"per_page": 1, "select": "id"}, _Works, self.deadline())

    def lookup(self, doi: str) -> Candidate | None:
        work = self._find(doi, _FIELDS, self.deadline())
        return _candidate(work) if work else None

    def retraction(self, doi: str, deadline: Deadline) -> Retraction:
        work = self._find(doi, "id,is_retracted", deadline)
        return work.retraction if work else "unknown"

    def _find(self, doi: str, fields: str, deadline: Deadline) -> _Work | None:
        return self._api.find(f"/works/doi:{quote(doi)}", {"select": fields}, _Work, deadline)


def _candidate(record: _Work) -> Candidate | None:
    # The DOI is not escaped there, so read as an address it would lose a "#".
    doi = parse_doi((record.doi or "").removeprefix("https://doi.org/"))
    primary = record.primary_location or _Location()
    locator = doi_address(doi) if doi else web_address(primary.landing_page_url) or web_address(record.id)
    if locator is None:
        return None
    pages = (web_address(location.landing_page_url) for location in [primary, *(record.locations or [])])
    authors = (authorship.author.display_name for authorship in record.authorships or [] if authorship.author)
    work = identified(
        locator,
        plain_text(record.title or record.display_name),
        doi,
        arxiv_id_in(doi, *pages),
        source="scholar",
        authors=list(filter(None, map(plain_text, authors))),
        year=record.publication_year,
        venue=plain_text(primary.source.display_name if primary.source else None) or None,
        abstract_only=True,
        retraction=record.retraction,
    )
    return Candidate(
        work=work,
        summary=_abstract(record.abstract_inverted_index or {}),
        fetch_url=web_address(record.best_oa_location.pdf_url) if record.best_oa_location else None,
        published=day_of(record.publication_date),
    )


def _abstract(index: dict[str, list[int]]) -> str:
    placed = sorted((position, word) for word, positions in index.items() for position in positions)
    return plain_text(" ".join(word for _, word in placed))
