"""Runs the flows from a face, with the models loading while Prefect starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast
from uuid import uuid4

from assay.orchestration.session import prefect_session
from assay.runs.claims import commit_claims, describe_claims
from assay.runs.inputs import check_request
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.requests import Request
from assay.schemas.results import Result
from assay.tasks.workspace import workspace


def run_research(request: Request, run_key: str | None = None) -> Result:
    with _session(reader=run_key is None):
        from assay.flows.research import research

        return cast(Result, research(**request.model_dump(), run_key=run_key))


def start_check(request: Request, claims: Sequence[str | Finding]) -> Run:
    """Stores the claims before any flow starts, so that they need not pass through Prefect's server."""
    space = workspace()
    check_request(space.store, request)
    run = Run.start(space.store, space.settings.home, str(uuid4()), request, describe_claims(claims))
    commit_claims(run, claims)
    return run


def run_gate(run_key: str) -> Result:
    with _session(reader=False):
        from assay.flows.check import check

        return cast(Result, check(run_key=run_key))


@contextmanager
def _session(*, reader: bool) -> Iterator[None]:
    space = workspace()
    space.models.preload(reader=reader)
    with prefect_session(space.settings):
        yield
