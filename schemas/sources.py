"""Works, the text that is read from them, and the passages that it is cut into."""

from typing import Literal

from pydantic import Field

from assay.schemas.base import Record

SourceName = Literal["library", "arxiv", "web", "scholar"]
Origin = Literal["added", "fetched"]
Retraction = Literal["retracted", "no_notice", "unknown"]
BlockKind = Literal["heading", "text", "caption", "table", "front", "reference"]


class Work(Record):
    """A source's own metadata. Citations are made from this and from nothing else."""

    source_id: str
    title: str
    locator: str = Field(description="An http(s) address, or a urn: for a local file")
    source: SourceName = "library"
    authors: list[str] = []
    year: int | None = Field(None, description="The year first posted")
    version: str | None = Field(None, description="The version read, such as v2")
    arxiv_id: str | None = Field(None, description="Without its version")
    doi: str | None = None
    venue: str | None = None
    abstract_only: bool = False
    retraction: Retraction = "unknown"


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


class SearchOutcome(Record):
    candidates: list[Candidate]
    incomplete: str | None = Field(None, description="Why some of the promised results are missing")


class Section(Record):
    title: str
    level: int
    number: str | None = None
    page: int | None = None


class Passage(Record):
    """A span of a stored snapshot: `text` is the snapshot's text from `start` on."""

    id: int
    snapshot_id: str
    work: Work
    kind: BlockKind
    section: str | None
    page: int | None
    start: int
    text: str
    header: str = Field("", description="A table's caption and header, for rows that were cut off from them")
    score: float = 0.0
