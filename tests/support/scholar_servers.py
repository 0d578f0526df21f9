"""Loopback servers that speak the protocols of Europe PMC, OpenAlex and Crossref. Every word of a search must match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tests.support.http_server import LoopbackServer, Request, Response
from tests.support.web_servers import NOT_FOUND, words


@dataclass(frozen=True)
class Article:
    number: int
    doi: str | None
    title: str
    abstract: str
    authors: Sequence[str] = ("Ada Author",)
    published: str = "2020-06-01"
    journal: str = "Journal of Tests"
    retracted: bool = False
    xml: bytes | None = None
    """Europe PMC's full text; see `jats`."""
    pdf_url: str | None = None
    """OpenAlex's open-access copy."""
    landing_page: str | None = None

    def matches(self, text: str, since: str) -> bool:
        return words(text) <= words(f"{self.title} {self.abstract}") and self.published >= since


def jats(**sections: str) -> bytes:
    """An article with a paragraph a section: `jats(Results="Kelp grew.")`."""
    body = "".join(f"<sec><title>{title}</title><p>{escape(text)}</p></sec>" for title, text in sections.items())
    return f'<?xml version="1.0" encoding="UTF-8"?><article><front/><body>{body}</body></article>'.encode()


class _Catalogue(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.articles: list[Article] = []

    def add(self, doi: str | None, title: str, abstract: str, **details) -> Article:
        """`details` are Article's other fields."""
        self.articles.append(Article(len(self.articles) + 1, doi, title, abstract, **details))
        return self.articles[-1]

    def _with_doi(self, doi: str) -> list[Article]:
        return [article for article in self.articles if (article.doi or "").lower() == doi.lower()]


class EuropePmcServer(_Catalogue):
    def respond(self, request: Request) -> Response:
        if request.path == "/search":
            return self._search(request.query)
        texts = {f"/PMC{article.number}/fullTextXML": article.xml for article in self.articles}
        xml = texts.get(request.path)
        return Response(200, xml, {"Content-Type": "application/xml"}) if xml else Response(404)

    def _search(self, parameters: dict[str, str]) -> Response:
        query, size = parameters.get("query", ""), int(parameters.get("pageSize", 25))
        if parameters.get("format") != "json":
            return Response(200, b"<responseWrapper/>", {"Content-Type": "application/xml"})
        dated = re.fullmatch(r"\((.*)\) AND FIRST_PDATE:\[(\d{4}-\d\d-\d\d) TO \d{4}-\d\d-\d\d\]", query)
        text, since = dated.groups() if dated else (query, "")
        if doi := re.fullmatch(r'DOI:"([^"]+)"', query):
            hits = self._with_doi(doi[1])
        elif not text.strip() or not 1 <= size <= 1000 or re.search(r'[():"\[\]]', text):
            return Response.json({"errCode": 404, "errMsg": "No search criteria provided, or they are not valid."})
        else:
            hits = [article for article in self.articles if article.matches(text, since)]
        results = [self._entry(article, parameters.get("resultType") == "core") for article in hits[:size]]
        return Response.json({"version": "6.9", "hitCount": len(hits), "resultList": {"result": results}})

    def _entry(self, article: Article, core: bool) -> dict:
        names = (f"{name.split()[-1]} {name[0]}" for name in article.authors)
        record = {
            "id": str(article.number),
            "source": "MED",
            "pmid": str(article.number),
            "pmcid": article.xml and f"PMC{article.number}",
            "doi": article.doi,
            "title": f"{article.title}.",
            "authorString": f"{', '.join(names)}.",
            "pubYear": article.published[:4],
            "firstPublicationDate": article.published,
            "isOpenAccess": "Y" if article.xml else "N",
        }
        if core:
            types = ["Journal Article", *(["Retracted Publication"] if article.retracted else [])]
            record["abstractText"] = article.abstract
            record |= {"journalInfo": {"journal": {"title": article.journal}}, "pubTypeList": {"pubType": types}}
        return {name: value for name, value in record.items() if value}


class OpenAlexServer(_Catalogue):
    KEY = "openalex-test-0123456789"
    _PARAMETERS = frozenset({"search", "filter", "per_page", "page", "select", "sort", "api_key", "mailto"})

    def respond(self, request: Request) -> Response:
        query = request.query
        fields = query["select"].split(",") if "select" in query else None
        if query.get("api_key", self.KEY) != self.KEY:
            return Response.json({"error": "Invalid API key", "message": f"{query['api_key']} is not known."}, 401)
        if set(query) - self._PARAMETERS or set(fields or ()) - set(self._entry(Article(0, None, "", ""), None)):
            return self._invalid()
        if request.path.startswith("/works/doi:"):
            found = self._with_doi(request.path.removeprefix("/works/doi:"))
            return Response.json(self._entry(found[0], fields)) if found else NOT_FOUND
        if request.path != "/works":
            return NOT_FOUND
        text, size = query.get("search", ""), int(query.get("per_page", 25))
        period = re.fullmatch(r"(?:from_publication_date:(\d{4}-\d\d-\d\d))?", query.get("filter", ""))
        if not period or not 1 <= size <= 100 or re.search(r"[|!*?]", text):
            return self._invalid()
        hits = [article for article in self.articles if article.matches(text, period[1] or "")]
        results = [self._entry(article, fields) for article in hits[:size]]
        return Response.json({"meta": {"count": len(hits), "page": 1, "per_page": size}, "results": results})

    def _invalid(self) -> Response:
        return Response.json({"error": "Invalid query parameters error.", "message": "See the documentation."}, 400)

    def _entry(self, article: Article, fields: list[str] | None) -> dict:
        index: dict[str, list[int]] = {}
        for position, word in enumerate(article.abstract.split()):
            index.setdefault(word, []).append(position)
        doi = article.doi and f"https://doi.org/{article.doi.lower()}"
        location = {
            "landing_page_url": article.landing_page or doi,
            "pdf_url": article.pdf_url,
            "source": {"display_name": article.journal},
        }
        record = {
            "id": f"https://openalex.org/W{article.number}",
            "doi": doi,
            "title": article.title,
            "display_name": article.title,
            "publication_year": int(article.published[:4]),
            "publication_date": article.published,
            "is_retracted": article.retracted,
            "authorships": [{"author": {"display_name": name}} for name in article.authors],
            "primary_location": location,
            "best_oa_location": location if article.pdf_url else None,
            "locations": [location],
            "abstract_inverted_index": index or None,
        }
        return {name: record[name] for name in fields or record}


class CrossrefServer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self._notices: dict[str, Sequence[str]] = {}

    def add(self, doi: str, *notices: str) -> None:
        """`notices` are the types of the updates to the paper, such as "retraction" or "correction"."""
        self._notices[doi.lower()] = notices

    def respond(self, request: Request) -> Response:
        doi = request.path.removeprefix("/works/").lower()
        if doi not in self._notices:
            return Response(404, b"Resource not found.", {"Content-Type": "text/plain"})
        updates = [
            {"type": kind, "DOI": f"{doi}.notice", "label": kind.title(), "source": "publisher"}
            for kind in self._notices[doi]
        ]
        message = {"DOI": doi} | ({"updated-by": updates} if updates else {})
        return Response.json({"status": "ok", "message-type": "work", "message": message})
