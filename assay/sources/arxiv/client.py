"""Searching arXiv, looking papers up and downloading them."""

from collections.abc import Sequence
from http import HTTPStatus
from urllib.parse import urlencode

from arxiv import Search  # type: ignore[import-untyped]

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.schemas.sources import Candidate, SearchOutcome
from assay.sources.arxiv.feed import Page, parse_feed
from assay.sources.arxiv.ids import ArxivId
from assay.sources.http import Deadline, HttpService, ReplyTooLargeError, Turn

_MAX_FEED_BYTES = 20_000_000
# arXiv throttles with 406 as well as with 429.
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.NOT_ACCEPTABLE)
# PDF readers allow this much junk before the signature.
_SIGNATURE_WINDOW = 1024


class ArxivClient:
    """Every request is made inside `with turn():`, which is where the caller keeps to arXiv's rate limit."""

    def __init__(
        self,
        base_url: str,
        *,
        turn: Turn,
        timeout: float,
        retries: int,
        backoff: float,
        page_size: int = 100,
        max_pdf_bytes: int = 100_000_000,
        max_seconds: float = 180.0,
    ) -> None:
        self._base_url = base_url.rstrip("/")
        self._page_size = page_size
        self._max_pdf_bytes = max_pdf_bytes
        self._max_seconds = max_seconds
        self._http = HttpService(
            name="arXiv", turn=turn, timeout=timeout, retries=retries, backoff=backoff, busy_statuses=_BUSY
        )

    def search(self, query: str, limit: int, deadline: Deadline | None = None) -> SearchOutcome:
        """The most relevant papers for a ready arXiv query. What arrived is kept if a later page does not."""
        found: dict[str, Candidate] = {}
        start, wanted = 0, limit
        while start < wanted:
            try:
                page = self._page(Search(query=query), start, min(self._page_size, wanted - start), deadline)
            except SourceUnavailableError as error:
                if not found:
                    raise
                reason = f"only {len(found)} of {wanted} results arrived ({error})"
                return SearchOutcome(candidates=list(found.values()), incomplete=reason)
            # The ranking can shift between pages, so a paper may come twice.
            found |= {candidate.work.source_id: candidate for candidate in page.candidates}
            start += len(page.candidates)
            wanted = min(limit, page.total)
        return SearchOutcome(candidates=list(found.values())[:limit])

    def lookup(self, ids: Sequence[ArxivId], deadline: Deadline | None = None) -> list[Candidate]:
        """The papers that arXiv knows among `ids`, in no promised order."""
        names = list(dict.fromkeys(map(str, ids)))
        batches = (names[start : start + self._page_size] for start in range(0, len(names), self._page_size))
        pages = (self._page(Search(id_list=batch), 0, len(batch), deadline) for batch in batches)
        return [candidate for page in pages for candidate in page.candidates]

    def download(self, id: ArxivId) -> bytes:
        try:
            reply = self._http.get(
                f"{self._base_url}/pdf/{id}",
                max_bytes=self._max_pdf_bytes,
                max_seconds=self._max_seconds,
                accept=(HTTPStatus.OK, HTTPStatus.NOT_FOUND),
            )
        except ReplyTooLargeError as error:
            raise UnreadableFileError(f"its PDF is over the limit of {self._max_pdf_bytes / 1e6:g} MB") from error
        if reply.status == HTTPStatus.NOT_FOUND:
            raise UnreadableFileError("arXiv has no PDF for it")
        if b"%PDF-" not in reply.body[:_SIGNATURE_WINDOW]:
            raise UnreadableFileError("what arXiv sent is not a PDF; try again later")
        return reply.body

    def _page(self, search: Search, start: int, size: int, deadline: Deadline | None) -> Page:
        parameters = urlencode({**search._url_args(), "start": start, "max_results": size})
        reply = self._http.get(
            f"{self._base_url}/api/query?{parameters}",
            max_bytes=_MAX_FEED_BYTES,
            max_seconds=self._max_seconds,
            # A 400 carries an error feed, whose reason parse_feed reports.
            accept=(HTTPStatus.OK, HTTPStatus.BAD_REQUEST),
            deadline=deadline,
        )
        page = parse_feed(reply.body)
        if not page.candidates and (start > 0 or page.total > 0):
            raise SourceUnavailableError("arXiv unavailable: it promised results and sent an empty page")
        return page
