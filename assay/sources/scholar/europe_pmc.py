"""Europe PMC: PubMed, preprints in the life sciences, and the full text of open-access articles."""

import re
from http import HTTPStatus
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from assay.errors import UnreadableFileError
from assay.library.extraction.records import find_year
from assay.schemas.sources import NO_FILTERS, Block, Candidate, Filters, SearchOutcome
from assay.settings import Settings
from assay.sources.api import Api, Parameters, Terms
from assay.sources.http import Deadline
from assay.sources.queries import keyword_queries
from assay.sources.records import arxiv_id_in, day_of, identified, plain_text
from assay.sources.scholar.dois import parse_doi
from assay.sources.scholar.jats import read_jats
from assay.sources.service import Service
from assay.store.database import Database

_INTERVAL = 0.5
_ARTICLES = "https://europepmc.org/article"
_FULL_TEXT = re.compile(rf"{re.escape(_ARTICLES)}/PMC/(PMC\d+)")
_NAME_AND_INITIALS = re.compile(r"(.+) ([A-Z]{1,4})")
_RETRACTED = {"retracted publication", "retraction in", "preprint-withdrawal", "preprint-removal"}


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class _Types(_Shape):
    pub_type: list[str] | str = []


class _Correction(_Shape):
    type: str = ""


class _Corrections(_Shape):
    comment_correction: list[_Correction] = []


class _Journal(_Shape):
    title: str | None = None


class _JournalInfo(_Shape):
    journal: _Journal = _Journal()


class _Article(_Shape):
    id: str
    source: str = "MED"
    pmcid: str | None = None
    doi: str | None = None
    title: str | None = None
    abstract_text: str | None = None
    author_string: str | None = None
    pub_year: str | None = None
    first_publication_date: str | None = None
    is_open_access: str | None = None
    journal_info: _JournalInfo = _JournalInfo()
    pub_type_list: _Types = _Types()
    comment_correction_list: _Corrections = _Corrections()


class _Articles(_Shape):
    result: list[_Article] = []


class _Results(_Shape):
    hit_count: int
    result_list: _Articles = _Articles()


class EuropePmc(Service):
    name = "Europe PMC"
    max_results = 100

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__(settings, database, settings.europe_pmc_url)
        # Its search has passing 404s. The full text's 404 is an answer, and is accepted before this applies.
        terms = Terms(interval=_INTERVAL, busy_statuses=(HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.NOT_FOUND))
        self._api = Api(self.name, self.url, terms, settings, database)

    def queries(self, query: str, filters: Filters) -> list[str]:
        if filters.since is None:
            return keyword_queries(query)
        return [f"({words}) AND FIRST_PDATE:[{filters.since} TO 2999-12-31]" for words in keyword_queries(query)]

    def ask(self, query: str, size: int, filters: Filters, deadline: Deadline) -> SearchOutcome:
        page: Parameters = {"format": "json", "resultType": "core", "cursorMark": "*", "pageSize": size}
        reply = self._api.get("/search", {"query": query, **page}, _Results, deadline)
        if reply.hit_count and not reply.result_list.result:
            raise self._api.failure("it promised results and sent none")
        return SearchOutcome(candidates=[_candidate(article) for article in reply.result_list.result])

    def lookup(self, doi: str) -> Candidate | None:
        found = self.ask(f'DOI:"{doi}"', 5, NO_FILTERS, self.deadline()).candidates
        return next((candidate for candidate in found if candidate.work.doi == doi), None)

    def full_text(self, pmcid: str) -> list[Block]:
        reply = self._api.request(f"/{pmcid}/fullTextXML", {}, self.deadline(), also=(HTTPStatus.NOT_FOUND,))
        if reply.status == HTTPStatus.NOT_FOUND:
            raise UnreadableFileError("Europe PMC has no full text for it")
        return read_jats(reply.body)


def pmcid_in(address: str) -> str | None:
    """The id of the open-access article that a candidate's `fetch_url` names."""
    return match[1] if (match := _FULL_TEXT.fullmatch(address)) else None


def _candidate(article: _Article) -> Candidate:
    doi, day = parse_doi(article.doi or ""), day_of(article.first_publication_date)
    work = identified(
        f"{_ARTICLES}/{quote(plain_text(article.source), safe='')}/{quote(plain_text(article.id), safe='')}",
        plain_text(article.title).removesuffix("."),
        doi,
        arxiv_id_in(doi),
        source="scholar",
        authors=_authors(plain_text(article.author_string)),
        year=day.year if day else find_year(article.pub_year),
        venue=plain_text(article.journal_info.journal.title) or None,
        abstract_only=True,
        retraction="retracted" if _is_retracted(article) else "no_notice",
    )
    full_text = f"{_ARTICLES}/PMC/{plain_text(article.pmcid)}"
    fetch_url = full_text if article.is_open_access == "Y" and pmcid_in(full_text) else None
    return Candidate(work=work, summary=plain_text(article.abstract_text), fetch_url=fetch_url, published=day)


def _authors(listed: str) -> list[str]:
    """Turns "Ames AB, Bell C." into "Ames, AB" and "Bell, C", so that initials are not taken for surnames."""
    names = filter(None, listed.removesuffix(".").split(", "))
    return [", ".join(parts.groups()) if (parts := _NAME_AND_INITIALS.fullmatch(name)) else name for name in names]


def _is_retracted(article: _Article) -> bool:
    types = article.pub_type_list.pub_type
    corrections = [correction.type for correction in article.comment_correction_list.comment_correction]
    labels = [*([types] if isinstance(types, str) else types), *corrections]
    return any(label.lower() in _RETRACTED for label in labels)
