"""A loopback server that speaks arXiv's protocol: /api/query and /pdf/<id>."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

from tests.support.http_server import LoopbackServer, Request, Response

API = "/api/query"
_ID = re.compile(r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v[1-9]\d*)?")
_TOKEN = re.compile(r'[()]|(?:\w+:)?"[^"]*"|[^\s()"]+|"')
_PERIOD = re.compile(r" AND submittedDate:\[(\d{12}) TO \d{12}\]$")
_FIELDS = ("ti", "abs", "au", "co", "jr", "cat", "rn")
_OPERATORS = {"AND": set.intersection, "OR": set.union, "ANDNOT": set.difference}


class BadRequestError(Exception):
    """What arXiv answers with a 400 and an error feed."""


@dataclass(frozen=True, eq=False)
class Paper:
    id: str
    title: str
    abstract: str
    pdf: bytes | None = None
    authors: Sequence[str] = ("Ada Author",)
    version: str = "v1"
    comment: str | None = None
    year: int = 2020
    doi: str | None = None
    journal_ref: str | None = None
    category: str = "cs.LG"
    pdf_link: bool = True

    def field(self, name: str) -> str:
        texts = (self.title, self.abstract, " ".join(self.authors), self.comment, self.journal_ref, self.category, "")
        return " ".join(text or "" for key, text in zip(_FIELDS, texts, strict=True) if name in (key, "all"))


class ArxivServer(LoopbackServer):
    """Results come in the order added. Words match whole and in any case, with no stemming or wildcards."""

    def __init__(self):
        super().__init__()
        self.empty_later_pages = False
        self._versions: dict[str, dict[str, Paper]] = {}

    def add(self, id: str, title: str, abstract: str, pdf: bytes | None = None, **details) -> Paper:
        """`details` are Paper's other fields. Add an id again with another `version` to revise it."""
        match = _ID.fullmatch(id)
        assert match, f"{id} is not an arXiv id"
        paper = Paper(match[1], title, abstract, pdf, **{"version": match[2] or "v1", **details})
        self._versions.setdefault(paper.id, {})[paper.version] = paper
        return paper

    def respond(self, request: Request) -> Response:
        try:
            if request.path == API:
                return self._query(request.query)
            if request.path.startswith("/pdf/"):
                paper = self._find(request.path.removeprefix("/pdf/").removesuffix(".pdf"))
                if paper and paper.pdf is not None:
                    return Response(200, paper.pdf, {"Content-Type": "application/pdf"})
        except BadRequestError as error:
            return _feed([_error_entry(str(error))], total=1, status=400)
        return Response(404, b"<html><body>Not found</body></html>", {"Content-Type": "text/html"})

    def _find(self, id: str) -> Paper | None:
        match = _ID.fullmatch(id)
        if match is None:
            raise BadRequestError(f"incorrect id format for {id}")
        versions = self._versions.get(match[1], {})
        return versions.get(match[2] or max(versions, key=lambda version: int(version[1:]), default=""))

    def _query(self, parameters: dict[str, str]) -> Response:
        query, id_list = parameters.get("search_query"), parameters.get("id_list")
        start, size = parameters.get("start", "0"), parameters.get("max_results", "10")
        if not (query or id_list):
            raise BadRequestError("Either a search_query or id_list must be specified")
        if not (start.isdecimal() and size.isdecimal()):
            raise BadRequestError("start and max_results must be non-negative integers")
        ids = id_list.split(",") if id_list else list(self._versions)
        # With a query, a versioned id matches nothing.
        papers = [paper for id in ids if (paper := self._find(id)) and (not query or id == paper.id)]
        if query and (period := _PERIOD.search(query)):
            query, papers = query[: period.start()], [p for p in papers if f"{p.year}06010000" >= period[1]]
        if query:
            hits = _Query(query, papers).hits()
            papers = [paper for paper in papers if paper in hits]
        page = [] if self.empty_later_pages and int(start) else papers[int(start) :][: int(size)]
        return _feed([_entry(paper) for paper in page], total=len(papers), start=int(start))


class _Query:
    """Evaluates a query from left to right. As on arXiv, a bare space means OR."""

    def __init__(self, text: str, papers: list[Paper]):
        self._tokens = _TOKEN.findall(text)
        self._papers = papers

    def hits(self) -> set[Paper]:
        hits = self._expression()
        if self._tokens:
            raise BadRequestError("Invalid query string: unbalanced parentheses")
        return hits

    def _expression(self) -> set[Paper]:
        hits = self._operand()
        while self._tokens and self._tokens[0] != ")":
            combine = _OPERATORS[self._tokens.pop(0) if self._tokens[0] in _OPERATORS else "OR"]
            hits = combine(hits, self._operand())
        return hits

    def _operand(self) -> set[Paper]:
        token = self._take()
        if token == "(":
            hits = self._expression()
            self._take()
            return hits
        field, text = token.split(":", 1) if re.match(r"\w+:", token) else ("all", token)
        if token in _OPERATORS or field not in (*_FIELDS, "all") or not _words(text).strip():
            raise BadRequestError(f"Invalid query string: unexpected {token}")
        return {paper for paper in self._papers if _words(text) in _words(paper.field(field))}

    def _take(self) -> str:
        if not self._tokens:
            raise BadRequestError("Invalid query string: it ends too soon")
        return self._tokens.pop(0)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.lower())) + " "


def _element(name: str, text: str | None) -> str:
    return f"<{name}>{escape(text)}</{name}>" if text else ""


def _entry(paper: Paper) -> str:
    id = paper.id + paper.version
    pdf_link = f'<link href="https://arxiv.org/pdf/{id}" rel="related" type="application/pdf" title="pdf"/>'
    return f"""<entry>
      <id>http://arxiv.org/abs/{id}</id>
      {_element("title", paper.title)}
      <updated>{paper.year + int(paper.version[1:]) - 1}-06-01T00:00:00Z</updated>
      <link href="https://arxiv.org/abs/{id}" rel="alternate" type="text/html"/>
      {pdf_link if paper.pdf_link else ""}
      {_element("summary", paper.abstract)}
      <category term="{paper.category}" scheme="http://arxiv.org/schemas/atom"/>
      <published>{paper.year}-06-01T00:00:00Z</published>
      <arxiv:primary_category term="{paper.category}"/>
      {_element("arxiv:comment", paper.comment)}
      {_element("arxiv:journal_ref", paper.journal_ref)}
      {_element("arxiv:doi", paper.doi)}
      {"".join(f"<author>{_element('name', name)}</author>" for name in paper.authors)}
    </entry>"""


def _error_entry(reason: str) -> str:
    return f"""<entry>
      <id>https://arxiv.org/api/errors#{escape(reason.replace(" ", "_"))}</id>
      <title>Error</title>
      <updated>2026-01-01T00:00:00Z</updated>
      {_element("summary", reason)}
    </entry>"""


def _feed(entries: list[str], *, total: int, start: int = 0, status: int = 200) -> Response:
    body = f"""<?xml version='1.0' encoding='UTF-8'?>
    <feed xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:arxiv="http://arxiv.org/schemas/atom"
          xmlns="http://www.w3.org/2005/Atom">
      <id>https://arxiv.org/</id>
      <title>arXiv Search Results</title>
      <updated>2026-01-01T00:00:00Z</updated>
      <opensearch:itemsPerPage>{len(entries)}</opensearch:itemsPerPage>
      <opensearch:totalResults>{total}</opensearch:totalResults>
      <opensearch:startIndex>{start}</opensearch:startIndex>
      {"".join(entries)}
    </feed>"""
    return Response(status, body.encode(), {"Content-Type": "application/atom+xml; charset=utf-8"})
