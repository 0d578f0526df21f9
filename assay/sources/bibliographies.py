"""Adds the works that a .bib file lists to a collection, under the user's citation keys."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from assay.errors import InputError, SourceUnavailableError
from assay.library.bibtex import BibEntry, parse_bib
from assay.library.extraction import Extractor
from assay.library.extraction.text import match_key
from assay.library.files import AddReport, add_file
from assay.library.library import snapshot_of
from assay.progress import Progress
from assay.runs.user_files import read_text
from assay.schemas.drafts import Reference
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Block, Document, Holding, Work, surname
from assay.sources.adding import ReferenceAdder, failure_of
from assay.sources.arxiv.ids import ArxivId
from assay.sources.scholar.dois import parse_doi

OPENING_CHARS = 5000
"""Enough to pass a publisher's cover sheet."""
_ARXIV_DOI = "10.48550/"


def add_bibliography(path: Path, adder: ReferenceAdder, report: AddReport) -> None:
    """An entry that cannot be had is reported, and the rest are added."""
    try:
        bib = parse_bib(read_text(path), str(path))
    except InputError as error:
        report.problems.append(str(error))
        return
    report.problems += bib.problems
    if not bib.entries and not bib.problems:
        report.problems.append(f"{path} holds no entries. Export it again, as BibTeX or BibLaTeX.")
    progress = Progress(f"Adding the entries of {path.name}", len(bib.entries))
    with Extractor(time_limit=adder.parse_timeout) as extractor:
        # A bibliography may be someone else's, so its addresses are not trusted like typed ones.
        addition = _Addition(path, replace(adder, from_user=False), extractor, report)
        for entry in bib.entries:
            addition.add(entry)
            progress.advance()
    if report.added or report.updated:
        adder.library.update_index(adder.collection)


class _Addition:
    def __init__(self, path: Path, adder: ReferenceAdder, extractor: Extractor, report: AddReport) -> None:
        self._path = path
        self._adder = adder
        self._extractor = extractor
        self._report = report
        self._library, self._sources, self._collection = adder.library, adder.library.sources, adder.collection
        self._described: set[str] = set()

    def add(self, entry: BibEntry) -> None:
        failures: list[str] = []
        notes: list[str] = []
        reference = entry.reference
        work = self._attached(entry, failures, notes) or self._held(reference) or self._fetched(reference, failures)
        where = f"{self._path}:{entry.line}: {entry.key}"
        if work is None:
            reasons = (
                "; ".join(failure.rstrip(".") for failure in failures) or "it has no PDF, arXiv id, DOI or address"
            )
            self._report.problems.append(f"{where} was not added: {reasons}. Attach its PDF, or correct the entry.")
            return
        notes += [f"{failure.rstrip('.')}; {work.source_id} is used instead" for failure in failures]
        before = self._sources.citation_keys(self._collection).get(entry.key)
        if before != work.source_id:
            self._sources.set_citation_key(self._collection, entry.key, work.source_id)
            if before:
                notes.append(f"this key cited {before}, and now cites {work.source_id}")
        self._report.warnings += [f"{where}: {note}" for note in notes]

    def _attached(self, entry: BibEntry, failures: list[str], notes: list[str]) -> Work | None:
        """The first PDF that can be read. Later ones are mostly supplements."""

        def describe(document: Document) -> Document:
            return document.model_copy(update={"work": _completed(document, entry)})

        for written in (file for file in entry.files if file.lower().endswith(".pdf")):
            path = _located(written, self._path.parent)
            if path is None:
                failures.append(f"its attachment {written} does not exist")
                continue
            outcome = add_file(self._library, path, self._collection, self._extractor, describe)
            failures += outcome.problems
            if not outcome.held:
                continue
            [holding] = self._sources.holdings(self._collection, outcome.held[0].source_id)
            document = _document_of(self._sources.snapshot(holding.snapshot_id))
            if _is_another_work(document, entry.reference):
                notes.append(f'its attachment seems to be another work, "{holding.work.title}"; check it')
            # Only the first entry describes a file, or two that differ would take turns for ever.
            is_first = holding.work.source_id not in self._described
            self._described.add(holding.work.source_id)
            if outcome.unchanged and holding.file_hash and is_first and (better := describe(document)) != document:
                self._library.add(snapshot_of(better), self._collection, path=holding.path, file_hash=holding.file_hash)
                outcome = AddReport(updated=[better.work])
            self._report.extend(outcome)
            return holding.work
        return None

    def _held(self, reference: Reference) -> Work | None:
        for holding in self._sources.holdings(self._collection):
            if _is_copy(holding, reference):
                self._report.unchanged.append(holding.work)
                return holding.work
        return None

    def _fetched(self, reference: Reference, failures: list[str]) -> Work | None:
        for origin in _origins(reference):
            try:
                return self._adder.add(origin, self._report)
            except (InputError, SourceUnavailableError) as error:
                failures.append(failure_of(origin, error))
                # An outage passes, but a publisher's landing page taken in the paper's place would stay.
                if isinstance(error, SourceUnavailableError):
                    break
        return None


def _origins(reference: Reference) -> Iterator[str]:
    doi, url = reference.doi, reference.url
    if reference.arxiv_id:
        yield f"arXiv:{reference.arxiv_id}"
    if doi and not doi.startswith(_ARXIV_DOI):
        yield f"doi:{doi}"
    if url and not parse_doi(url) and not (reference.arxiv_id and reference.arxiv_id in url):
        yield url


def _located(written: str, folder: Path) -> Path | None:
    """Windows writes backslashes, and Mendeley leaves out the first slash."""
    portable = written.replace("\\", "/")
    expanded = Path.home() / portable[2:] if portable.startswith("~/") else folder / portable
    places = (folder / written, expanded, Path("/", portable))
    return next(filter(os.path.exists, places), None)


def _is_copy(holding: Holding, reference: Reference) -> bool:
    """Whether this is the work's full text, so that nothing need be asked of anyone."""
    work = holding.work
    if work.abstract_only:
        return False
    if work.arxiv_id and reference.arxiv_id:
        return work.arxiv_id == reference.arxiv_id
    if work.doi and reference.doi and not reference.doi.startswith(_ARXIV_DOI):
        # Only the user's own file: a page can claim any DOI, and a fetched work is checked again for a retraction.
        return bool(holding.file_hash) and work.doi.lower() == reference.doi
    same_title = match_key(work.title) == match_key(reference.title or "")
    return same_title and bool(work.authors) and _surnames(work.authors)[:1] == _surnames(reference.authors)[:1]


def _completed(document: Document, entry: BibEntry) -> Work:
    """The entry fills what the file lacks, and corrects it only where the file's first pages agree."""
    work, reference, opening = document.work, entry.reference, _opening(document)
    if _is_another_work(document, reference):
        return work
    title, authors = work.title, work.authors
    if reference.title:
        ours, theirs = match_key(title), match_key(reference.title)
        # Where no authors were found, the title is a guess too, or the file's name.
        if not authors or (title.isupper() if theirs == ours else theirs in opening and theirs not in ours):
            title = reference.title
    listed = _surnames(reference.authors)
    if not authors or (_surnames(authors)[: len(listed)] != listed and all(name in opening for name in listed)):
        authors = reference.authors
    years = [work.year, reference.year]
    with suppress(InputError):
        years.append(ArxivId.parse(reference.arxiv_id or "").year)
    doi = parse_doi(reference.doi or "")
    details = {
        "title": title,
        "authors": authors,
        "year": work.year if work.arxiv_id else min(filter(None, years), default=None),
        "doi": work.doi or (None if doi and doi.startswith(_ARXIV_DOI) else doi),
        "venue": work.venue or entry.venue,
    }
    return work.model_copy(update=details)


def _is_another_work(document: Document, reference: Reference) -> bool:
    work = document.work
    if work.arxiv_id and reference.arxiv_id:
        return work.arxiv_id != reference.arxiv_id
    if not (work.authors and reference.title) or match_key(work.title) == match_key(reference.title):
        return False
    first_author = set(_surnames(reference.authors[:1]))
    return match_key(reference.title) not in _opening(document) and first_author.isdisjoint(_surnames(work.authors))


def _opening(document: Document) -> str:
    return match_key(" ".join(block.text for block in document.blocks)[:OPENING_CHARS])


def _surnames(authors: list[str]) -> list[str]:
    return [match_key(surname(author)) for author in authors]


def _document_of(snapshot: Snapshot) -> Document:
    blocks = [
        Block(**span.model_dump(exclude={"start", "end"}), text=snapshot.text_of(span)) for span in snapshot.layout
    ]
    return Document(work=snapshot.work, blocks=blocks)
