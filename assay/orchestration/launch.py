"""Runs the flows from a face, with the models loading while Prefect starts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import cast
from uuid import uuid4

from assay.orchestration.session import prefect_session
from assay.runs.claims import check_ids, commit_claims, describe_claims
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.rechecks import Due, Recheck
from assay.schemas.requests import EngineName, Request
from assay.schemas.results import Result
from assay.schemas.sources import SourceName
from assay.tasks.workspace import workspace


def run_research(request: Request, run_key: str | None = None) -> Result:
    with _session(request.engine, reader=run_key is None):
        from assay.flows.research import research

        return cast(Result, research(**request.model_dump(), run_key=run_key))


def start_check(request: Request, claims: Sequence[str | Finding]) -> Run:
    """Stores the claims before any flow starts, so that they need not pass through Prefect's server."""
    space = workspace()
    space.check(request)
    check_ids(space.store, [claim for claim in claims if isinstance(claim, Finding)])
    run = Run.start(space.store, space.settings.home, str(uuid4()), request, describe_claims(claims))
    commit_claims(run, claims)
    return run


def run_gate(run_key: str) -> Result:
    with _session(workspace().run(run_key).request.engine, reader=False):
        from assay.flows.check import check

        return cast(Result, check(run_key=run_key))


def run_recheck(finding_ids: list[str], sources: list[SourceName] | None, engine: EngineName = "local") -> Recheck:
    with _session(engine, reader=False):
        from assay.flows.recheck import recheck

        return cast(Recheck, recheck(finding_ids, sources, engine))


def list_due(finding_ids: list[str]) -> list[Due]:
    """Starts no flow, and changes nothing."""
    from assay.tasks.recheck import find_due

    return find_due.fn(finding_ids)


@contextmanager
def _session(engine: EngineName, *, reader: bool) -> Iterator[None]:
    space = workspace()
    space.models.preload(reader=reader and engine == "local", second_opinion=engine == "local")
    with prefect_session(space.settings):
        if engine == "claude":
            import_module("assay.engines.claude.engine")  # A slow import, which every task would wait for.
        yield
