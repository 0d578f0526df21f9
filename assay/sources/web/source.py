"""Searches the web's services together, and reads what they find."""

from assay.gate.credibility import is_within
from assay.library.extraction.markdown import read_markdown
from assay.schemas.sources import Candidate, Document, Work
from assay.settings import Settings
from assay.sources.base import completed
from assay.sources.fetching import Fetcher
from assay.sources.records import web_address
from assay.sources.service import CombinedSource, is_on
from assay.sources.web.searxng import Searxng
from assay.sources.web.tavily import Tavily
from assay.sources.web.wikipedia import Wikipedia
from assay.store.database import Database


class WebSource(CombinedSource):
    def __init__(self, settings: Settings, database: Database, fetcher: Fetcher) -> None:
        has_tavily = settings.tavily_api_key and is_on(settings.tavily_url)
        self._wikipedia = Wikipedia(settings, database) if is_on(settings.wikipedia_url) else None
        self._tavily = Tavily(settings, database) if has_tavily else None
        searxng = Searxng(settings, database) if is_on(settings.searxng_url) else None
        super().__init__("web", [service for service in (self._wikipedia, self._tavily, searxng) if service])
        self._fetcher = fetcher

    def read(self, candidate: Candidate) -> Document:
        """The page's main text. Raises SourceUnavailableError or UnreadableFileError: a snippet is never evidence."""
        hit = candidate.work
        if self._wikipedia and self._wikipedia.has(hit.locator):
            return self._wikipedia.read(candidate)
        if self._tavily and (markdown := self._tavily.markdown_of(hit.locator)):
            return read_markdown(markdown, hit.title).model_copy(update={"work": hit})
        page = self._fetcher.read(hit.locator)
        return page.model_copy(update={"work": _as_found(hit, page.work)})


def _as_found(hit: Work, page: Work) -> Work:
    work = completed(hit, page)
    # Engines shorten titles. A page that has authors has a title of its own too, and not one made from its address.
    if page.authors or hit.title == hit.locator:
        work.title = page.title
    # Credibility goes by address, so a page that redirects is cited where its text is. A DOI is meant to redirect.
    if not is_within(hit.locator, ["doi.org"]):
        work.locator = web_address(page.locator) or hit.locator
    return work
