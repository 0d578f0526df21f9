"""Adds web addresses, DOIs and arXiv papers to a collection, one reference at a time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from assay.errors import InputError, SourceUnavailableError
from assay.library.files import AddReport
from assay.library.library import Library, snapshot_of
from assay.progress import log
from assay.schemas.sources import Candidate, Document, Work
from assay.sources.arxiv.client import ArxivClient
from assay.sources.arxiv.ids import ArxivId
from assay.sources.arxiv.papers import add_paper
from assay.sources.fetching import Fetcher
from assay.sources.fetching.addresses import parse_address
from assay.sources.records import arxiv_id_in
from assay.sources.scholar import ScholarSource
from assay.sources.scholar.dois import parse_doi

_SCHEME = re.compile(r"\s*(?:[a-z][a-z0-9+.-]+://|doi:)", re.IGNORECASE)
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/]*@")


def is_reference(text: str) -> bool:
    """Whether `text` is written as an address, a DOI or "arXiv:ID". A bare arXiv id is more likely a file's name."""
    return bool(_SCHEME.match(text) or parse_doi(text) or ("arxiv" in text.lower() and arxiv_id_in(text)))


def failure_of(reference: str, error: Exception) -> str:
    return f"{_shown(reference)}: {error}"


@dataclass(frozen=True)
class ReferenceAdder:
    library: Library
    collection: str
    arxiv: ArxivClient
    scholar: ScholarSource
    fetcher: Fetcher
    parse_timeout: float
    from_user: bool = True
    """The user typed the addresses, so they may be private ones."""

    def add_all(self, references: Iterable[str], report: AddReport) -> None:
        """One bad reference is reported, and the rest are added."""
        for reference in dict.fromkeys(references):
            try:
                self.add(reference, report)
            except (InputError, SourceUnavailableError) as error:
                report.problems.append(failure_of(reference, error))
        if report.added or report.updated:
            self.library.update_index(self.collection)

    def add(self, reference: str, report: AddReport) -> Work:
        """Notes the outcome and any warnings in `report`. Raises InputError or SourceUnavailableError."""
        if paper := arxiv_id_in(reference):
            return self._add_paper(paper, report)
        doi = parse_doi(reference)
        origin = f"doi:{doi}" if doi else _address(reference)
        held = self.library.sources.holdings(self.collection)
        # Known by where it came from, and not by its DOI, which any page can claim.
        earlier = next((holding.work for holding in held if origin in (holding.path, holding.work.locator)), None)
        if earlier and not (doi and self._may_have_changed(doi, earlier)):
            work, warnings = earlier, []
        else:
            document = self._read_doi(doi) if doi else self._read_address(origin)
            earlier = earlier or self._held(document.work.source_id)
            work = self._store(document, origin, earlier)
            warnings = [] if work == earlier else document.warnings
        report.warnings += [f"{_shown(reference)}: {warning}" for warning in _cautions(work, warnings)]
        return _noted(report, earlier, work)

    def _add_paper(self, paper: ArxivId, report: AddReport) -> Work:
        earlier = self._held(paper.base)
        return _noted(report, earlier, add_paper(self.arxiv, self.library, paper, self.collection, self.parse_timeout))

    def _may_have_changed(self, doi: str, work: Work) -> bool:
        if work.retraction == "retracted":
            return False
        return work.abstract_only or self._look_up(doi).work.retraction == "retracted"

    def _read_doi(self, doi: str) -> Document:
        return self.scholar.read(self._look_up(doi))

    def _look_up(self, doi: str) -> Candidate:
        if candidate := self.scholar.lookup(doi):
            return candidate
        raise InputError("no work was found with this DOI; check it")

    def _read_address(self, address: str) -> Document:
        document = self.fetcher.read(address, from_user=self.from_user)
        try:
            if document.work.doi and (listed := self.scholar.lookup(document.work.doi)):
                document.work.retraction = listed.work.retraction
        except SourceUnavailableError as error:
            document.warnings.append(f"it could not be checked for a retraction: {error}")
        return document

    def _store(self, document: Document, origin: str, earlier: Work | None) -> Work:
        """What is held already gives way only to its full text, or to the news of its retraction."""
        work = document.work.model_copy(update={"source": "library"})
        if earlier and not _supersedes(work, earlier):
            return earlier
        snapshot = snapshot_of(document.model_copy(update={"work": work}))
        self.library.add(snapshot, self.collection, path=origin, replacing=[earlier.source_id] if earlier else [])
        return work

    def _held(self, source_id: str) -> Work | None:
        return next((holding.work for holding in self.library.sources.holdings(self.collection, source_id)), None)


def _supersedes(work: Work, earlier: Work) -> bool:
    if earlier.retraction == "retracted":
        return False
    return work.retraction == "retracted" or (earlier.abstract_only and not work.abstract_only)


def _noted(report: AddReport, earlier: Work | None, work: Work) -> Work:
    if earlier == work:
        report.unchanged.append(work)
    else:
        (report.updated if earlier else report.added).append(work)
        log.info("Added %s  %s", work.source_id, work.title)
    return work


def _address(reference: str) -> str:
    if reference.strip().lower().startswith("doi:"):
        raise InputError("this is not a DOI; give one such as 10.1000/182")
    try:
        return str(parse_address(reference))
    except SourceUnavailableError as error:
        raise InputError(str(error)) from error


def _cautions(work: Work, warnings: list[str]) -> list[str]:
    """A fresh abstract comes with a warning of its own, which says why."""
    if work.abstract_only and not warnings:
        warnings = ["only its abstract was read; if you have the full text, add that file"]
    if work.retraction == "retracted":
        return [*warnings, "it is retracted, and will count neither for nor against anything"]
    return warnings


def _shown(reference: str) -> str:
    return _USER_AND_PASSWORD.sub("", reference.strip())
