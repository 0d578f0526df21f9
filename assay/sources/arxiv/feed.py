"""arXiv's Atom replies, read into candidates."""

from dataclasses import dataclass
from xml.etree import ElementTree

# The package's public client cannot be given a time-out or a shared pace, so only its parser is used.
from arxiv import Result, _feed  # type: ignore[import-untyped]

from assay.errors import InputError, SourceUnavailableError
from assay.library.extraction.text import one_line
from assay.schemas.sources import Candidate, Work
from assay.sources.arxiv.ids import ArxivId
from assay.sources.arxiv.withdrawal import announces_withdrawal

_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "opensearch": "http://a9.com/-/spec/opensearch/1.1/"}
_NOT_A_FEED = "arXiv unavailable: its reply was not a feed of results"


@dataclass(frozen=True)
class Page:
    candidates: list[Candidate]
    total: int
    """How many results the feed promises over all its pages."""


def parse_feed(content: bytes) -> Page:
    entries = _count_entries(content)
    try:
        feed = _feed.parse(content)
        candidates = [_candidate(result) for result in feed.results]
    except (ValueError, InputError) as error:
        raise SourceUnavailableError("arXiv unavailable: its feed held an unreadable id or date") from error
    if len(candidates) < entries:
        raise SourceUnavailableError("arXiv unavailable: its feed held an entry with no id or date")
    return Page(candidates, feed.header.total_results)


def _count_entries(content: bytes) -> int:
    """Read strictly, because the package's parser takes HTML, cut-off feeds and error feeds for fewer results."""
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise SourceUnavailableError(_NOT_A_FEED) from error
    if not root.findtext("opensearch:totalResults", "", _NAMESPACES).strip().isdecimal():
        raise SourceUnavailableError(_NOT_A_FEED)
    entries = root.findall("entry", _NAMESPACES)
    for entry in entries:
        if "/api/errors" in entry.findtext("id", "", _NAMESPACES):
            reason = one_line(entry.findtext("summary", "no reason given", _NAMESPACES))
            raise SourceUnavailableError(f"arXiv unavailable: it rejected the request ({reason})")
    return len(entries)


def _candidate(result: Result) -> Candidate:
    paper = ArxivId.parse(result.get_short_id())
    withdrawn = announces_withdrawal(result.comment or "") or announces_withdrawal(result.summary)
    work = Work(
        source="arxiv",
        source_id=paper.base,
        arxiv_id=paper.base,
        version=paper.version,
        title=one_line(result.title),
        locator=f"https://arxiv.org/abs/{paper}",
        authors=[one_line(author.name) for author in result.authors],
        year=result.published.year,
        # An erratum's DOI may follow the paper's own.
        doi=next(iter((result.doi or "").split()), None),
        venue=one_line(result.journal_ref or "") or None,
        abstract_only=True,
        retraction="retracted" if withdrawn else "no_notice",
    )
    return Candidate(work=work, summary=one_line(result.summary), published=result.published.date())
