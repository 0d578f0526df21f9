"""Gets the full text of a search hit, once, and records it in the run's trace."""

import re
from datetime import timedelta

from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.library.library import FETCHED, snapshot_of
from assay.progress import log
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.runs import Step
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Block, Candidate, Document
from assay.sources.arxiv.papers import ingest
from assay.store.memos import Memos
from assay.tasks.workspace import Workspace


class _Read(Record):
    snapshot_id: str
    warnings: list[str]


def fetch(space: Workspace, run: Run, step: Step, hit: Candidate) -> tuple[Snapshot, list[str]]:
    """Stores and indexes a hit among the fetched sources. Returns its text, and what could not be read."""
    if hit.work.source == "arxiv":
        timeout = space.settings.parse_timeout
        snapshot, warnings = ingest(space.arxiv.client, space.library, hit, FETCHED, parse_timeout=timeout)
        _record(run, step, snapshot)
        return snapshot, warnings
    snapshot, warnings = read(space, run, step, hit)
    held = space.store.sources.holdings(FETCHED, snapshot.work.source_id)
    if not held or held[0].snapshot_id != snapshot.id:
        space.library.add(snapshot, FETCHED)
    return snapshot, warnings


def read(space: Workspace, run: Run, step: Step, hit: Candidate) -> tuple[Snapshot, list[str]]:
    """Stores a web or scholar hit so that it can be quoted. A run always gets the text that it got first."""
    key, sources = f"text of {hit.work.locator} {hit.work.retraction}", space.store.sources
    shared = Memos(space.store.database, "texts", timedelta(hours=space.settings.search_cache_hours))
    known = run.memos.get(key, _Read) or shared.get(key, _Read)
    if not known or not sources.has(known.snapshot_id):
        document = _download(space, hit)
        sources.save(snapshot := snapshot_of(document))
        known = _Read(snapshot_id=snapshot.id, warnings=document.warnings)
        if not document.work.abstract_only:
            shared.put(key, known)
    run.memos.put(key, known)
    _record(run, step, snapshot := sources.snapshot(known.snapshot_id))
    return snapshot, known.warnings


def _download(space: Workspace, hit: Candidate) -> Document:
    log.info("Reading %s", hit.work.locator)
    try:
        return (space.web if hit.work.source == "web" else space.scholar).read(hit)
    except (SourceUnavailableError, UnreadableFileError) as error:
        if not any(char.isalnum() for char in hit.summary):
            raise
        # A snippet is stitched from parts of the page, and no quote may run across a seam.
        blocks = [Block(text=part.strip()) for part in re.split(r"\.{3}|…", hit.summary) if part.strip()]
        work = hit.work.model_copy(update={"abstract_only": True})
        return Document(work=work, blocks=blocks, warnings=[f"only its search summary was read: {error}"])


def _record(run: Run, step: Step, snapshot: Snapshot) -> None:
    run.record(step, "fetch", snapshot.work.locator, content_hash=snapshot.content_hash)
