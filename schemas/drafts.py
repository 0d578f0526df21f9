"""A user's draft, its citations, and whether the cited works say what the draft says they do."""

from typing import Literal

from pydantic import Field

from assay.schemas.base import Record
from assay.schemas.sources import Quote

AttributionStatus = Literal["supported", "misquoted", "found_elsewhere", "not_found", "source_missing", "uncited"]


class Reference(Record):
    """A cited work, as far as the draft and its bibliography describe it."""

    marker: str = Field(description="As a reader sees it: Devlin et al. (2019), or [3]")
    key: str | None = Field(None, description="Its BibTeX key")
    authors: list[str] = Field([], description="Those that are named, in order; surnames will do")
    year: int | None = None
    title: str | None = None
    entry: str | None = Field(None, description="Its whole entry in the draft's list of references")
    arxiv_id: str | None = None
    doi: str | None = None
    url: str | None = None
    problem: str | None = Field(None, description="Why no more is known, such as a key that the .bib lacks")


class Place(Record):
    file: str
    line: int | None = None
    page: int | None = None
    paragraph: int | None = None

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}:{self.line}"
        parts = (self.file, self.page and f"p. {self.page}", self.paragraph and f"paragraph {self.paragraph}")
        return ", ".join(part for part in parts if part)


class DraftSentence(Record):
    text: str = Field(description="Plain text, with its citations as a reader sees them")
    place: Place
    claim: str | None = Field(None, description="What it asserts, without citations; none if it cannot be checked")
    references: list[Reference] = []
    reports: bool = Field(False, description="It says what the cited work found, and does not assert that itself")


class DraftBlock(Record):
    """A paragraph, or a heading of that level."""

    level: int = 0
    sentences: list[DraftSentence]


class Manuscript(Record):
    name: str
    title: str | None = None
    blocks: list[DraftBlock]
    warnings: list[str] = []

    @property
    def checkable(self) -> list[DraftSentence]:
        """In the order of the run's findings."""
        return [sentence for block in self.blocks for sentence in block.sentences if sentence.claim]


class Attribution(Record):
    status: AttributionStatus
    detail: str = Field(description="The reason, in a sentence")
    cited: list[str] = Field([], description="The ids of the cited works that are in the library")
    quote: Quote | None = Field(None, description="What the cited work says, or the work that does say it")
    sure: bool = Field(True, description="False where the cited work only appears to say it")
