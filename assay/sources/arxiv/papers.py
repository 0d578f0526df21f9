"""Brings an arXiv paper into a collection."""

from assay.errors import InputError, UnreadableFileError
from assay.library.extraction import Extractor
from assay.library.library import Library, snapshot_of
from assay.progress import log
from assay.schemas.snapshots import Snapshot
from assay.schemas.sources import Candidate, Work
from assay.sources.arxiv.client import ArxivClient
from assay.sources.arxiv.ids import ArxivId
from assay.sources.base import summary_document


def add_paper(client: ArxivClient, library: Library, wanted: ArxivId, collection: str, parse_timeout: float) -> Work:
    paper = _look_up(client, wanted)
    snapshot, warnings = ingest(client, library, paper, collection, parse_timeout=parse_timeout)
    if snapshot.work.retraction == "retracted":
        warnings.append("it is withdrawn, and will count neither for nor against anything")
    for warning in warnings:
        log.warning("%s: %s", wanted, warning)
    return snapshot.work


def _look_up(client: ArxivClient, wanted: ArxivId) -> Candidate:
    """The version asked for, marked as withdrawn if the latest one is."""
    latest = client.lookup([ArxivId(wanted.base, None)])
    found = client.lookup([wanted]) if latest and wanted.version not in (None, latest[0].work.version) else latest
    if not found:
        raise InputError(f"arXiv has no paper {wanted}. Check the id and its version.")
    found[0].work.retraction = latest[0].work.retraction
    return found[0]


def ingest(
    client: ArxivClient, library: Library, paper: Candidate, collection: str, *, parse_timeout: float
) -> tuple[Snapshot, list[str]]:
    """Returns what was stored, and warnings. With no readable PDF the abstract is stored, and marked so."""
    work, warnings = paper.work, []
    snapshot = _stored_full_text(library, paper, collection)
    if snapshot is None:
        log.info("Downloading %s  %s", work.source_id, work.title)
        try:
            pdf = client.download(ArxivId(work.source_id, work.version))
            with Extractor(time_limit=parse_timeout) as extractor:
                [document] = extractor.submit(pdf, "paper.pdf").result().documents
            document.work = work.model_copy(update={"abstract_only": False})
            warnings = document.warnings
        except UnreadableFileError as error:
            document = summary_document(paper)
            warnings = [f"only its abstract was read: {error}"]
        snapshot = snapshot_of(document)
    held = library.sources.holdings(collection, work.source_id)
    if held and snapshot.work.abstract_only and not held[0].work.abstract_only:
        return library.sources.snapshot(held[0].snapshot_id), [f"kept the stored text, since {work.version} has no PDF"]
    if not held or held[0].snapshot_id != snapshot.id:
        library.add(snapshot, collection)
    return snapshot, warnings


def _stored_full_text(library: Library, paper: Candidate, collection: str) -> Snapshot | None:
    for holding in library.sources.holdings(source_id=paper.work.source_id):
        current = (holding.work.version, holding.work.retraction) == (paper.work.version, paper.work.retraction)
        # Only what came from arXiv: the user's own copy in another collection stays there.
        if current and not holding.work.abstract_only and (holding.path is None or holding.collection == collection):
            return library.sources.snapshot(holding.snapshot_id)
    return None
