"""Finds the verdicts that are due another look, and gives each a successor. A round is never reopened."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from uuid import uuid4

from assay.errors import InputError
from assay.gate.citing import input_citation, mif_citation
from assay.progress import Progress, log
from assay.runs.run import Run
from assay.schemas.base import now
from assay.schemas.findings import AssayExtension, Extensions, Finding, Provenance
from assay.schemas.rechecks import Change, Due, Recheck
from assay.schemas.requests import EngineName, Request
from assay.schemas.sources import Filters, Holding, SourceName
from assay.store.passages import Scope
from assay.tasks.keys import anthropic_key
from assay.tasks.policy import step
from assay.tasks.searching import Gathered, usable_sources
from assay.tasks.workspace import Workspace, workspace

PASSAGES_COMPARED = 5
MIN_RELEVANCE = 0.0


@step("find-due")
def find_due(finding_ids: Sequence[str] = ()) -> list[Due]:
    """The findings named, or else those whose verdict is old or whose subject has new sources in the library."""
    space = workspace()
    # A draft is private, and a recheck may run on a shared server.
    current = [finding for finding in space.store.findings.without_successor() if not finding.assay.sentence]
    if finding_ids:
        named = [space.store.findings.find(finding_id) for finding_id in finding_ids]
        if in_a_draft := [finding.id for finding in named if finding.assay.sentence]:
            raise InputError(f"{in_a_draft[0]} is a sentence of a draft. Check the draft again instead.")
        if refused := {finding.id for finding in named}.difference(finding.id for finding in current):
            raise InputError(f"{min(refused)} is pending or already has a successor. Finish it with `assay resume`.")
        return [Due(finding_id=finding.id, content=finding.content, reason="asked for") for finding in named]

    holdings = [holding for holding in space.store.sources.holdings() if holding.origin == "added"]
    due, progress = [], Progress("Looking for findings that are due", len(current))
    for finding in current:
        if reason := _too_old(space, finding) or _new_sources(space, finding, holdings):
            due.append(Due(finding_id=finding.id, content=finding.content, reason=reason))
        progress.advance()
    return due


@step("create-successors")
def create_successors(due: Sequence[Due], sources: list[SourceName] | None, engine: EngineName = "local") -> list[str]:
    """Returns the runs to gate, with any that an earlier recheck left unfinished."""
    space = workspace()
    if engine == "claude":
        anthropic_key()  # Without one, the successors could never be tested.
    open_to_it = {finding.id: finding for finding in space.store.findings.without_successor()}
    groups: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in (open_to_it[each.finding_id] for each in due if each.finding_id in open_to_it):
        original = _request_of(space, finding)
        where = original.model_dump(include={"collection", "only", "depth", "query_budget", *Filters.model_fields})
        groups[Request(**where, engine=engine, sources=sources or original.sources).model_dump_json()].append(finding)
    for request, findings in groups.items():
        subject = f"Recheck of {len(findings)}, from: {findings[0].content}"
        run = Run.start(space.store, space.settings.home, str(uuid4()), Request.model_validate_json(request), subject)
        # Every source stays in the plan: leaving out one that is down could undo the verdict that it gave.
        gathered = usable_sources(space, run)
        earlier = (Gathered.of(space.run(space.store.findings.first_run(old.id))) for old in findings)
        gathered.papers = list({p.work.source_id: p for each in earlier for p in each.papers}.values())
        gathered.save(run)
        run.commit_findings([_successor(space, run, position, old) for position, old in enumerate(findings)])
    unfinished = space.store.findings.runs_with_pending_successors()
    paid = [run_id for run_id in unfinished if engine == "local" and space.run(run_id).request.engine == "claude"]
    for run_id in paid:
        log.warning("An unfinished recheck uses Claude, so it is left. Finish it with `assay resume %s`.", run_id)
    return [run_id for run_id in unfinished if run_id not in paid]


@step("compare-verdicts")
def compare_verdicts(run_ids: list[str]) -> Recheck:
    findings = workspace().store.findings
    successors = [finding for run_id in run_ids for finding in findings.of_run(run_id)]
    pairs = [(findings.get(new.assay.supersedes), new) for new in successors if new.attempted and new.assay.supersedes]
    changes = [
        Change(
            previous_id=old.id,
            finding_id=new.id,
            content=new.content,
            before=old.verdict,
            after=new.verdict,
            basis=new.verification.verdict_basis,
        )
        for old, new in pairs
        if old.verdict != new.verdict
    ]
    return Recheck(trace_ids=run_ids, rechecked=len(pairs), pending=len(successors) - len(pairs), changes=changes)


def _too_old(space: Workspace, finding: Finding) -> str | None:
    cites_the_web = any(citation.citation_type == "website" for citation in finding.citations)
    days = space.settings.recheck_web_days if cites_the_web else space.settings.recheck_paper_days
    stamped = finding.verification.attempted_at or now()
    return f"its verdict is over {days:g} days old" if now() - stamped > timedelta(days=days) else None


def _new_sources(space: Workspace, finding: Finding, holdings: Sequence[Holding]) -> str | None:
    request, stamped = _request_of(space, finding), finding.verification.attempted_at or now()
    searched = (h for h in holdings if h.collection == request.collection and "library" in request.sources)
    new = {holding.work.source_id for holding in searched if holding.added_at > stamped}
    if not (new := new.intersection(request.only or new)):
        return None
    claims = [claim.text for claim in finding.verification.claims] or [finding.content]
    found = space.library.retrieve(claims, Scope(request.collection, tuple(sorted(new))), PASSAGES_COMPARED)
    for claim, passages in zip(claims, found, strict=True):
        for passage, relevance in zip(passages, space.library.relevance(claim, passages), strict=True):
            if relevance >= MIN_RELEVANCE:
                return f"{passage.work.byline} is new in the library"
    return None


def _request_of(space: Workspace, finding: Finding) -> Request:
    return space.store.runs.find(space.store.findings.first_run(finding.id)).request


def _successor(space: Workspace, run: Run, position: int, old: Finding) -> Finding:
    """As the old finding was before its round."""
    quotes = (
        [] if old.assay.verdict_imported else [q for q in old.assay.quotes if space.store.sources.has(q.snapshot_id)]
    )
    trust = old.verification.trust_before or old.provenance.trust
    return Finding(
        id=run.finding_id(position),
        content=old.content,
        citations=[mif_citation(quote, "supports") for quote in quotes] or [input_citation(run.id, position)],
        provenance=Provenance(source_type=old.provenance.source_type, trust=trust),
        extensions=Extensions(assay=AssayExtension(trace_id=run.id, quotes=quotes, supersedes=old.id)),
    )
