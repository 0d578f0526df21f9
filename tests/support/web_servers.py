"""Loopback servers that speak the protocols of Wikipedia, Tavily and SearXNG. Results come in the order added."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import urlsplit

from tests.support.http_server import LoopbackServer, Request, Response

NOT_FOUND = Response(404, b"<html><body>Not found</body></html>", {"Content-Type": "text/html"})
TIME_RANGES = (None, "day", "week", "month", "year")


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    snippet: str
    text: str | None = None
    published: str | None = None

    def is_about(self, query: str) -> bool:
        """As a web engine does, it asks for only some of the words: here, any of over three letters."""
        return any(len(word) > 3 for word in words(query) & words(f"{self.title} {self.snippet} {self.text or ''}"))

    def is_within(self, domains) -> bool:
        return any(f".{urlsplit(self.url).hostname}".endswith(f".{domain}") for domain in domains)


class WikipediaServer(LoopbackServer):
    """Every word of a search must match. Errors come with status 200."""

    def __init__(self):
        super().__init__()
        self.articles: dict[str, Page] = {}

    def add(self, title: str, extract: str, edited: str = "2026-01-15") -> None:
        """`extract` is plain text, with headings as `== History ==`."""
        self.articles[title] = Page("", title, extract.strip().partition("\n")[0], extract, edited)

    def respond(self, request: Request) -> Response:
        query = request.query
        if request.path != "/w/api.php":
            return NOT_FOUND
        if request.headers.get("User-Agent", "python").lower().startswith("python"):
            return Response(403, b"Please set a user-agent")
        if query.get("format") != "json":
            return Response(200, b"<html><body>MediaWiki API result</body></html>", {"Content-Type": "text/html"})
        if query.get("action") != "query":
            return self._error("badvalue", 'Unrecognized value for parameter "action".')
        if query.get("list") == "search":
            return self._search(query.get("srsearch", ""), int(query.get("srlimit", 10)))
        return self._extract(query) if query.get("prop") == "extracts" else Response.json({"batchcomplete": True})

    def _search(self, text: str, limit: int) -> Response:
        if not text.strip():
            return self._error("missingparam", 'The "srsearch" parameter must be set.')
        if len(text) > 300:
            return self._error("cirrussearch-query-too-long", "Search request is longer than the maximum allowed.")
        hits = [
            {
                "ns": 0,
                "title": page.title,
                "pageid": number,
                "snippet": re.sub(r"^\w+", r'<span class="searchmatch">\g<0></span>', escape(page.snippet)),
                "timestamp": f"{page.published}T12:00:00Z",
            }
            for number, page in enumerate(self.articles.values(), 1)
            if words(text) <= words(f"{page.title} {page.text}")
        ]
        found = {"searchinfo": {"totalhits": len(hits)}, "search": hits[:limit]}
        return Response.json({"batchcomplete": True, "query": found})

    def _extract(self, query: dict[str, str]) -> Response:
        title = query.get("titles", "").replace("_", " ")
        page: dict = {"ns": 0, "title": title, "missing": True}
        if article := self.articles.get(title):
            text = article.text if "explaintext" in query else f"<p>{escape(article.text)}</p>"
            page = {"pageid": 1, "ns": 0, "title": title, "extract": text}
        pages = [page] if query.get("formatversion") == "2" else {"1": page}
        return Response.json({"batchcomplete": True, "query": {"pages": pages}})

    def _error(self, code: str, info: str) -> Response:
        return Response.json({"error": {"code": code, "info": info}})


class _Engine(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.pages: list[Page] = []

    def add(self, url: str, title: str, snippet: str, text: str | None = None, published: str | None = None) -> None:
        """Tavily sends `text` as the raw content, and SearXNG sends `published`. Without text, `url` is fetched."""
        self.pages.append(Page(url, title, snippet, text, published))


class TavilyServer(_Engine):
    KEY = "tvly-test-0123456789"

    def __init__(self):
        super().__init__()
        self.credits_spent = 0

    def respond(self, request: Request) -> Response:
        if request.path != "/search":
            return Response.json({"detail": "Not Found"}, 404)
        if request.method != "POST":
            return Response.json({"detail": "Method Not Allowed"}, 405)
        if request.headers.get("Authorization") != f"Bearer {self.KEY}":
            return Response.json({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
        body = request.json()
        if problem := self._problem(body):
            return Response.json({"detail": {"error": problem}}, 400)
        self.credits_spent += 1
        included, excluded = body.get("include_domains"), body.get("exclude_domains", [])
        results = [
            {
                "content": page.snippet,
                "raw_content": page.text if body.get("include_raw_content") else None,
                "score": 0.9,
                "title": page.title,
                "url": page.url,
            }
            for page in self.pages
            if page.is_about(body["query"]) and (not included or page.is_within(included))
            if not page.is_within(excluded)
        ]
        frame = {"answer": None, "follow_up_questions": None, "images": [], "request_id": "1", "response_time": 0.1}
        return Response.json(frame | {"query": body["query"], "results": results[: body.get("max_results", 5)]})

    def _problem(self, body: dict) -> str | None:
        rules = {
            "Query is missing.": body.get("query", "").strip(),
            "Query is too long. Max query length is 400 characters.": len(body.get("query", "")) <= 400,
            "Invalid max_results.": 0 <= body.get("max_results", 5) <= 20,
            "Invalid search depth.": body.get("search_depth", "basic") in ("basic", "advanced", "fast", "ultra-fast"),
            "Invalid time range.": body.get("time_range") in TIME_RANGES,
            "Invalid raw content.": body.get("include_raw_content", False) in (True, False, "markdown", "text"),
        }
        return next((problem for problem, is_met in rules.items() if not is_met), None)


class SearxngServer(_Engine):
    def __init__(self):
        super().__init__()
        self.json_enabled = True
        self.unresponsive_engines: list[list[str]] = []

    def respond(self, request: Request) -> Response:
        text = request.query.get("q", "")
        if request.path != "/search":
            return NOT_FOUND
        if request.query.get("format") != "json":
            return Response(200, b"<html><body>Results</body></html>", {"Content-Type": "text/html"})
        if not self.json_enabled:
            return Response(403, b"<html><body>Forbidden</body></html>", {"Content-Type": "text/html"})
        if not text.strip() or request.query.get("time_range") not in TIME_RANGES:
            return Response.json({"error": "Invalid value" if text.strip() else "No query"}, 400)
        if any(word.startswith("!!") for word in text.split()):
            return Response(302, headers={"Location": "/another-engine"})
        sites, text = re.findall(r"site:(\S+)", text), re.sub(r"site:\S+", "", text)
        results = [
            {
                "url": page.url,
                "title": page.title,
                "content": page.snippet,
                "publishedDate": page.published and f"{page.published}T00:00:00",
                "engines": ["example"],
                "score": 1.0,
            }
            for page in self.pages
            if page.is_about(text) and (not sites or page.is_within(sites))
        ]
        frame = {"query": text, "answers": [], "corrections": [], "infoboxes": [], "suggestions": []}
        return Response.json(frame | {"results": results, "unresponsive_engines": self.unresponsive_engines})
