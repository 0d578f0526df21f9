"""What a run needs of an outside source."""

from collections.abc import Collection, Iterable
from typing import Protocol, Self

from assay.gate.independence import same_work
from assay.schemas.sources import NO_FILTERS, Block, Candidate, Document, Filters, Retraction, SearchOutcome, Work

_DETAILS = ("authors", "year", "arxiv_id", "doi", "venue")


class Source(Protocol):
    @property
    def services(self) -> list[str]:
        """The names of the services that it asks, such as "Wikipedia"."""

    def search(self, query: str, limit: int, filters: Filters = NO_FILTERS) -> SearchOutcome:
        """Takes plain words. Raises SourceUnavailableError when it cannot ask, and never calls that "no results"."""

    def probe(self) -> None:
        """Raises SourceUnavailableError if all its services are down now."""

    def probe_services(self) -> dict[str, str]:
        """The services that are down now, each with its reason."""

    def without(self, names: Collection[str]) -> Self:
        """A view that does not ask these services."""


def summary_document(candidate: Candidate) -> Document:
    blocks = [Block(kind="heading", text="Abstract", level=1), Block(text=candidate.summary)]
    return Document(work=candidate.work.model_copy(update={"abstract_only": True}), blocks=blocks)


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One candidate a work, in the place where it first came. A work is retracted if any source says so."""
    groups: list[list[Candidate]] = []
    for candidate in candidates:
        twins = [group for group in groups if any(same_work(candidate.work, other.work) for other in group)]
        if not twins:
            groups.append([candidate])
            continue
        # A record with two ids joins the groups that had one each.
        for group in twins[1:]:
            twins[0] += group
            groups.remove(group)
        twins[0].append(candidate)
    return [_merged(group) for group in groups]


def completed(work: Work, other: Work) -> Work:
    """With the details that it lacks taken from another record of the same work."""
    return work.model_copy(update={name: getattr(work, name) or getattr(other, name) for name in _DETAILS})


def gravest(states: Iterable[Retraction]) -> Retraction:
    return min(states, key=("retracted", "no_notice", "unknown").index, default="unknown")


def _merged(group: list[Candidate]) -> Candidate:
    """A catalogue's record leads, since a web hit knows little of the work."""
    leader, *others = sorted(group, key=lambda candidate: candidate.work.source == "web")
    merged = leader.model_copy(deep=True)
    for other in others:
        merged.work = completed(merged.work, other.work)
        merged.published = merged.published or other.published
        if other.work.source == leader.work.source:
            merged.summary = merged.summary or other.summary
            merged.fetch_url = merged.fetch_url or other.fetch_url
    merged.work.source_id = merged.work.arxiv_id or merged.work.source_id
    merged.work.retraction = gravest(candidate.work.retraction for candidate in group)
    return merged
