"""Adds arXiv papers to the library."""

from typing import Any

from prefect import flow, unmapped
from prefect.runtime import flow_run

from assay.errors import AssayError
from assay.flows.lifecycle import attended, bounded_runner
from assay.runs.inputs import checked_collection
from assay.schemas.sources import DEFAULT_COLLECTION, Work
from assay.sources.arxiv.ids import ArxivId
from assay.tasks.arxiv_ingest import add_to_library
from assay.tasks.policy import cause_of, short
from assay.tasks.workspace import workspace


def _run_name() -> str:
    return short(f"Add {', '.join(flow_run.parameters['ids'])}")


@flow(name="arxiv-ingest", flow_run_name=_run_name, task_runner=bounded_runner(), persist_result=False)
@attended
def arxiv_ingest(ids: list[str], collection: str = DEFAULT_COLLECTION) -> list[Work]:
    """Download, read and index arXiv papers. Running it again fetches only those that are missing.

    Args:
        ids: arXiv ids or addresses, such as 1810.04805v2.
        collection: The part of the library to add them to.
    """
    wanted = list(dict.fromkeys(str(ArxivId.parse(text)) for text in ids))
    added: list[Any] = add_to_library.map(wanted, unmapped(checked_collection(collection))).result(
        raise_on_failure=False
    )
    workspace().library.update_index(collection)
    if failures := [
        f"{id_}: {cause_of(outcome)}"
        for id_, outcome in zip(wanted, added, strict=True)
        if isinstance(outcome, BaseException)
    ]:
        raise AssayError(
            f"{len(failures)} of {len(wanted)} papers were not added; the rest are kept. {' '.join(failures)}"
        )
    return added
