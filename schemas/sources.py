"""Works, the text that is read from them, and the passages that it is cut into."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from assay.schemas.base import Record

SourceName = Literal["library", "arxiv", "web", "scholar"]
SourceKind = SourceName
Origin = Literal["added", "fetched"]
Retraction = Literal["retracted", "no_notice", "unknown"]
BlockKind = Literal["heading", "text", "caption", "table", "front", "reference"]

MAX_QUOTE_CHARS = 500
DEFAULT_COLLECTION = "default"


class Work(Record):
    """A source's own metadata. Citations are made from this and from nothing else."""

    source_id: str
    title: str
    locator: str = Field(description="An http(s) address, or a urn: for a local file")
    source: SourceKind = "library"
    authors: list[str] = []
    year: int | None = Field(None, description="The year first posted")
    version: str | None = Field(None, description="The version read, such as v2")
    arxiv_id: str | None = Field(None, description="Without its version")
    doi: str | None = None
    venue: str | None = None
    abstract_only: bool = False
    retraction: Retraction = "unknown"

    @property
    def names(self) -> str:
        surnames = [surname(author) for author in self.authors]
        return f"{surnames[0]} et al." if len(surnames) > 2 else " and ".join(surnames)

    @property
    def byline(self) -> str:
        """Such as "Devlin et al. (2018)"; the title where no author is known."""
        who = self.names or self.title
        return f"{who} ({self.year})" if self.year else who


def surname(author: str) -> str:
    family, comma, _ = author.partition(",")
    return family.strip() if comma else (author.split() or [author])[-1]


class Block(Record):
    """A heading, paragraph, caption or table, in reading order.

    `front` (title block, affiliations, contents) and `reference` blocks are stored but are never evidence.
    A table's text is its caption, then its header, then one row a line.
    """

    kind: BlockKind = "text"
    text: str
    page: int | None = None
    level: int = Field(0, description="A heading's depth, 1 at the top")
    number: str | None = Field(None, description="A heading's number, such as 5.1, which its text leaves out")
    page_turns: list[tuple[int, int]] = Field([], description="(offset in text, page) where a later page begins")
    header_lines: int = Field(0, description="How many of a table's first lines are its caption and header")


class Document(Record):
    work: Work
    blocks: list[Block]
    warnings: list[str] = Field([], description="What could not be read, such as a scanned page")


class Candidate(Record):
    """A search hit from an outside source, before its full text is fetched."""

    work: Work
    summary: str
    fetch_url: str | None = None
    published: date | None = None


class Filters(Record, frozen=True):
    """Limits on what outside sources may contribute. A domain covers its subdomains."""

    since: date | None = None
    include_domains: tuple[str, ...] = ()
    exclude_domains: tuple[str, ...] = ()


NO_FILTERS = Filters()


class SearchOutcome(Record):
    candidates: list[Candidate]
    incomplete: str | None = Field(None, description="Why some of the promised results are missing")
    failed: dict[str, str] = Field({}, description="The services that did not answer, each with its reason")


class Section(Record):
    title: str
    level: int
    number: str | None = None
    page: int | None = None


class Passage(Record):
    """A span of a stored snapshot: `text` is the snapshot's text from `start` on."""

    snapshot_id: str
    work: Work
    kind: BlockKind
    section: str | None
    page: int | None
    start: int
    text: str
    header: str = Field("", description="A table's caption and header, for rows that were cut off from them")
    score: float = 0.0

    @property
    def key(self) -> str:
        return f"{self.snapshot_id}:{self.start}"

    @property
    def in_context(self) -> str:
        """The text as it is indexed and ranked: a passage seldom names its own subject."""
        return "\n".join(part for part in (self.work.title, self.section, self.header, self.text) if part)


class Quote(Record):
    """Verbatim text, and where it stands. Only a snapshot makes one."""

    source_id: str
    quote: str = Field(min_length=1, max_length=MAX_QUOTE_CHARS)
    page: int | None = None
    section: str | None = None
    snapshot_id: str
    content_hash: str = Field(description="The SHA-256 of the whole stored text")
    start: int
    work: Work
    setup: str | None = Field(None, description="The sentence that sets the quote up, or its table's header")
    next_sentence: str | None = None

    @property
    def attributed(self) -> str:
        return f"{self.work.byline}: “{self.quote}”"

    def overlaps(self, other: "Quote") -> bool:
        first, second = sorted((self, other), key=lambda quote: quote.start)
        return self.snapshot_id == other.snapshot_id and second.start < first.start + len(first.quote)


class Holding(Record):
    """A source's place in a collection."""

    work: Work
    snapshot_id: str
    collection: str
    origin: Origin
    added_at: datetime
    path: str | None = None
    file_hash: str | None = None
