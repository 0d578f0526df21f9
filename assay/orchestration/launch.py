"""Runs the flows from a face, with the models loading while Prefect starts."""

import logging
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import cast
from uuid import uuid4

from assay.errors import AssayError, InputError
from assay.orchestration.embedded import embedded_session
from assay.orchestration.session import prefect_session
from assay.progress import log
from assay.runs.claims import check_ids, commit_claims, commit_draft, describe_claims
from assay.runs.run import Run
from assay.schemas.findings import Finding
from assay.schemas.rechecks import Due, Recheck
from assay.schemas.requests import DraftTerms, EngineName, Request
from assay.schemas.results import Result
from assay.schemas.sources import SourceName
from assay.tasks.workspace import workspace


def start_research(request: Request) -> Run:
    """Keyed apart from its flow run: in a retried parent, Prefect may hand that to a call with another question."""
    workspace().check(request)
    return _start(request, request.question or "")


def run_research(request: Request, run_key: str | None = None, *, embedded: bool = False) -> Result:
    """`embedded` is for a call from someone's program, whose process is not ours to set up."""
    is_synthesized = run_key is not None and workspace().run(run_key).has_findings
    with _session(request.engine, reader=not is_synthesized, embedded=embedded):
        from assay.flows.research import research

        return cast(Result, research(**request.model_dump(exclude={"draft"}), run_key=run_key))


def start_check(request: Request, claims: Sequence[str | Finding]) -> Run:
    """Stores the claims before any flow starts, so that they need not pass through Prefect's server."""
    space = workspace()
    space.check(request)
    check_ids(space.store, [claim for claim in claims if isinstance(claim, Finding)])
    run = _start(request, describe_claims(claims))
    commit_claims(run, claims)
    return run


def start_draft_check(request: Request, path: Path, bibliography: Path | None, *, private: bool = True) -> Run:
    from assay.drafts.reading import read_draft
    from assay.drafts.resolving import copies_of

    space, manuscript = workspace(), read_draft(path, bibliography)
    for warning in manuscript.warnings:
        log.warning("%s", warning)
    if not manuscript.checkable:
        raise InputError(f"{path} has no sentence that can be checked: none states a fact or cites a work.")
    copies = copies_of(manuscript, path, space.library, request.collection)
    if copies:
        log.info("Left out of the search, as the draft itself: %s", ", ".join(copies))
    request = request.model_copy(update={"draft": DraftTerms(private=private, title=manuscript.title, copies=copies)})
    space.check(request)
    run = _start(request, manuscript.name)
    commit_draft(run, manuscript)
    return run


def run_gate(run_key: str, *, embedded: bool = False) -> Result:
    request = workspace().run(run_key).request
    private = bool(request.draft and request.draft.private)
    if private and embedded:
        return _run_gate_apart(run_key)
    with _session(request.engine, reader=False, private=private, embedded=embedded):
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


def _start(request: Request, subject: str) -> Run:
    space = workspace()
    return Run.start(space.store, space.settings.home, str(uuid4()), request, subject)


def _run_gate_apart(run_key: str) -> Result:
    """Prefect sends all of a process's events to one server, and a task's events name the sentence that it tests."""
    command = [sys.executable, "-P", "-m", "assay", "falsify", run_key, "--json"]
    said = "The check was stopped."
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace"
    ) as child:
        try:
            for line in child.stderr or ():
                said = line.strip().removeprefix("warning: ")
                log.log(logging.WARNING if line.startswith("warning: ") else logging.INFO, "%s", said)
        except BaseException:
            child.terminate()
            raise
    if result := workspace().store.runs.result(run_key):
        return result
    cause = said.removeprefix("assay: ") if child.returncode > 0 else "The check was killed."
    raise AssayError(f"{cause} Finish the run with `assay resume {run_key}`.")


@contextmanager
def _session(engine: EngineName, *, reader: bool, private: bool = False, embedded: bool = False) -> Iterator[None]:
    space = workspace()
    space.models.preload(reader=reader and engine == "local", second_opinion=engine == "local")
    with embedded_session(space.settings) if embedded else prefect_session(space.settings, private=private):
        if engine == "claude":
            import_module("assay.engines.claude.engine")  # A slow import, which every task would wait for.
        yield
