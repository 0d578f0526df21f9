"""What a run needs of an outside source."""

from typing import Protocol

from assay.schemas.sources import NO_FILTERS, Block, Candidate, Document, Filters, SearchOutcome


class Source(Protocol):
    def search(self, query: str, limit: int, filters: Filters = NO_FILTERS) -> SearchOutcome:
        """Takes plain words. Raises SourceUnavailableError when it cannot ask, and never calls that "no results"."""

    def probe(self) -> None:
        """Raises SourceUnavailableError if the source is down now."""


def summary_document(candidate: Candidate) -> Document:
    blocks = [Block(kind="heading", text="Abstract", level=1), Block(text=candidate.summary)]
    return Document(work=candidate.work.model_copy(update={"abstract_only": True}), blocks=blocks)
