"""Runs the flows from a face, with the models loading while Prefect starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast
from uuid import uuid4

from assay.orchestration.session import prefect_session
from assay.runs.claims import check_ids, commit_claims, describe_claims
from assay.runs.inputs import check_request
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.rechecks import Due, Recheck
from assay.schemas.requests import Request
from assay.schemas.results import Result
from assay.schemas.sources import SourceName
from assay.tasks.workspace import workspace


def run_research(request: Request, run_key: str | None = None) -> Result:
    with _session(reader=run_key is None):
        from assay.flows.research import research

        return cast(Result, research(**request.model_dump(), run_key=run_key))


def start_check(request: Request, claims: Sequence[str | Finding]) -> Run:
    """Stores the claims before any flow starts, so that they need not pass through Prefect's server."""
    space = workspace()
    check_request(space.store, request)
    check_ids(space.store, [claim for claim in claims if isinstance(claim, Finding)])
    run = Run.start(space.store, space.settings.home, str(uuid4()), request, describe_claims(claims))
    commit_claims(run, claims)
    return run


def run_gate(run_key: str) -> Result:
    with _session(reader=False):
        from assay.flows.check import check

        return cast(Result, check(run_key=run_key))


def run_recheck(finding_ids: list[str], sources: list[SourceName] | None) -> Recheck:
    with _session(reader=False):
        from assay.flows.recheck import recheck

        return cast(Recheck, recheck(finding_ids, sources))


def list_due(finding_ids: list[str]) -> list[Due]:
    """Starts no flow, and changes nothing."""
    from assay.tasks.recheck import find_due

    return find_due.fn(finding_ids)


@contextmanager
def _session(*, reader: bool) -> Iterator[None]:
    space = workspace()
    space.models.preload(reader=reader)
    with prefect_session(space.settings):
        yield
