"""Adds arXiv papers to the library."""

from prefect import flow, unmapped

from assay.errors import AssayError
from assay.flows.lifecycle import bounded_runner
from assay.runs.inputs import checked_collection
from assay.schemas.sources import DEFAULT_COLLECTION, Work
from assay.sources.arxiv.ids import ArxivId
from assay.tasks.arxiv_ingest import add_to_library
from assay.tasks.workspace import workspace


@flow(name="arxiv-ingest", task_runner=bounded_runner(), persist_result=False)
def arxiv_ingest(ids: list[str], collection: str = DEFAULT_COLLECTION) -> list[Work]:
    """Download, read and index arXiv papers. Running it again fetches only those that are missing.

    Args:
        ids: arXiv ids or addresses, such as 1810.04805v2.
        collection: The part of the library to add them to.
    """
    wanted = list(dict.fromkeys(str(ArxivId.parse(text)) for text in ids))
    added = add_to_library.map(wanted, unmapped(checked_collection(collection))).result(raise_on_failure=False)
    workspace().library.update_index(collection)
    if failures := [
        f"{id_}: {outcome}" for id_, outcome in zip(wanted, added, strict=True) if not isinstance(outcome, Work)
    ]:
        raise AssayError(
            f"{len(failures)} of {len(wanted)} papers were not added; the rest are kept. {' '.join(failures)}"
        )
    return added
