"""Adds the user's files and folders to a collection."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

from assay.errors import InputError, UnreadableFileError
from assay.library.extraction import MAX_FILE_BYTES, SUFFIXES, Extraction, Extractor
from assay.library.library import Library, snapshot_of
from assay.progress import Progress, log
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Document, Work
from assay.store.database import batches

FILES_READ_AHEAD = 3
ROWS_AT_ONCE = 64

Describe = Callable[[Document], Document]


@dataclass
class AddReport:
    added: list[Work] = field(default_factory=list)
    updated: list[Work] = field(default_factory=list)
    unchanged: list[Work] = field(default_factory=list)
    skipped: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def held(self) -> list[Work]:
        return [*self.added, *self.updated, *self.unchanged]

    def extend(self, other: "AddReport") -> None:
        self.added += other.added
        self.updated += other.updated
        self.unchanged += other.unchanged
        self.skipped += other.skipped
        self.problems += other.problems
        self.warnings += other.warnings


@dataclass
class _Reading:
    path: Path
    file_hash: str
    extraction: Future[Extraction]

    @property
    def stored_path(self) -> str:
        return os.fsencode(self.path.resolve()).decode(errors="replace")


def add_paths(library: Library, paths: Sequence[Path], collection: str, *, parse_timeout: float) -> AddReport:
    """One bad file is reported, and the rest are added. A missing path stops everything before it starts."""
    report = AddReport()
    files = list(dict.fromkeys(_files(paths, report)))
    if not files and not report.problems:
        kinds = "PDF, HTML, Markdown, text or JSON Lines"
        raise InputError(f"Found no {kinds} files to add ({report.skipped} of other types). Check the path.")
    with Extractor(time_limit=parse_timeout) as extractor:
        _Addition(library, collection, report, extractor).add(files)
    if report.added or report.updated:
        library.update_index(collection)
    return report


def add_file(library: Library, path: Path, collection: str, extractor: Extractor, describe: Describe) -> AddReport:
    """`describe` completes the details of a newly read file before it is stored. The caller updates the index."""
    report = AddReport()
    _Addition(library, collection, report, extractor, describe).add_one(path)
    return report


def _files(paths: Sequence[Path], report: AddReport) -> Iterator[Path]:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    for path in paths:
        yield from _walk(path, report) if path.is_dir() else [path]


def _walk(root: Path, report: AddReport) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        report.problems.append(f"{error.filename}: {error.strerror}.")

    for folder, subfolders, names in os.walk(root, onerror=unreadable):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith("."):
                yield Path(folder, name)
            else:
                report.skipped += 1


class _Addition:
    def __init__(
        self,
        library: Library,
        collection: str,
        report: AddReport,
        extractor: Extractor,
        describe: Describe = lambda document: document,
    ) -> None:
        self._describe = describe
        self._library = library
        self._collection = collection
        self._report = report
        self._extractor = extractor
        before = library.sources.holdings(collection)
        self._held = {holding.work.source_id: (holding.snapshot_id, holding.path) for holding in before}
        self._by_hash = {holding.file_hash: holding for holding in before if holding.file_hash}
        self._by_path = {holding.path: holding for holding in before if holding.file_hash}

    def add(self, files: Sequence[Path]) -> None:
        progress = Progress("Adding files", len(files))
        for reading in _ahead(map(self._start, files), FILES_READ_AHEAD):
            if reading:
                self._finish(reading)
            progress.advance()

    def add_one(self, path: Path) -> None:
        if reading := self._start(path):
            self._finish(reading)

    def _start(self, path: Path) -> _Reading | None:
        try:
            if not path.is_file():
                raise OSError(0, "It is not a regular file")
            with path.open("rb") as file:
                data = file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)  # Extraction refuses one byte too many.
        except OSError as error:
            self._report.problems.append(f"{path}: {error.strerror}.")
            return None
        file_hash = hashlib.sha256(data).hexdigest()
        if (known := self._by_hash.get(file_hash)) and known.work.source_id in self._held:
            self._report.unchanged.append(known.work)
            return None
        return _Reading(path, file_hash, self._extractor.submit(data, path.name))

    def _finish(self, reading: _Reading) -> None:
        try:
            extraction = reading.extraction.result()
        except UnreadableFileError as error:
            self._report.problems.append(f"{reading.path}: {error}")
            return
        self._report.problems += [f"{reading.path}: {problem}" for problem in extraction.problems]
        replacing = self._outdated(reading, extraction.documents)
        whole_file = len(extraction.documents) == 1 and not extraction.problems
        progress = Progress(f"Adding the rows of {reading.path.name}", len(extraction.documents))
        for documents in batches(extraction.documents, ROWS_AT_ONCE):
            snapshots = [snapshot_of(self._describe(document)) for document in documents]
            self._library.prepare([snapshot for snapshot in snapshots if snapshot.work.source_id not in self._held])
            for snapshot in snapshots:
                try:
                    self._store(snapshot, reading, replacing, whole_file=whole_file)
                except UnreadableFileError as error:
                    self._report.problems.append(f"{reading.path}: {error}")
            self._report.warnings += [f"{reading.path}: {text}" for document in documents for text in document.warnings]
            progress.advance(len(documents))

    def _outdated(self, reading: _Reading, documents: Sequence[Document]) -> list[str]:
        """The id that a file had before it was edited, where an id comes from the text."""
        before = self._by_path.get(reading.stored_path)
        if before is None or any(document.work.source_id == before.work.source_id for document in documents):
            return []
        # A copy made before the edit, and added with it, still holds the old text.
        return [] if before.work in self._report.unchanged else [before.work.source_id]

    def _store(self, snapshot: Snapshot, reading: _Reading, replacing: list[str], *, whole_file: bool) -> None:
        work, path = snapshot.work, reading.stored_path
        if self._is_held(snapshot, path):
            self._report.unchanged.append(work)
            return
        is_update = any(source_id in self._held for source_id in (work.source_id, *replacing))
        file_hash = reading.file_hash if whole_file else None
        self._library.add(snapshot, self._collection, path=path, file_hash=file_hash, replacing=replacing)
        for source_id in replacing:
            self._held.pop(source_id, None)
        self._held[work.source_id] = (snapshot.id, path)
        (self._report.updated if is_update else self._report.added).append(work)
        if whole_file:
            log.info("Added %s  %s", work.source_id, work.title)

    def _is_held(self, snapshot: Snapshot, path: str) -> bool:
        """Whether the collection has this text, or a later version. Refuses another file's text under its id."""
        work = snapshot.work
        if work.source_id not in self._held:
            return False
        held_id, held_path = self._held[work.source_id]
        if held_id == snapshot.id or held_path == path:
            return held_id == snapshot.id
        held = self._library.sources.read_snapshot(held_id)
        if held.content_hash == snapshot.content_hash:
            return True
        if work.arxiv_id:
            return not held.work.abstract_only and _version(held.work) >= _version(work)
        raise UnreadableFileError(
            f"The id {work.source_id!r} already names another text, from {held_path}. "
            "Remove that one, or use another --collection."
        )


def _version(work: Work) -> int:
    return int((work.version or "v0").removeprefix("v"))


def _ahead(readings: Iterable[_Reading | None], count: int) -> Iterator[_Reading | None]:
    """Stays `count` items ahead of its consumer, so that parsing overlaps embedding."""
    waiting: deque[_Reading | None] = deque()
    for reading in readings:
        waiting.append(reading)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting
