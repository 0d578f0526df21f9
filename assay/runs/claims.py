"""A user's own claims, as findings for the gate."""

from collections.abc import Sequence

from assay.errors import InputError
from assay.gate.citing import input_citation
from assay.runs.run import Run
from assay.schemas.drafts import Manuscript
from assay.schemas.findings import AssayExtension, Extensions, Finding, Provenance
from assay.store import Store


def describe_claims(claims: Sequence[str | Finding]) -> str:
    first = claims[0] if isinstance(claims[0], str) else claims[0].content
    return first if len(claims) == 1 else f"{len(claims)} claims, from: {first}"


def check_ids(store: Store, records: Sequence[Finding]) -> None:
    """An id names one finding for good, so a record cannot take on the verdict of another with its id."""
    contents: dict[str, str] = {}
    for record in records:
        known = contents.setdefault(record.id, store.findings.content_of(record.id) or record.content)
        if known != record.content:
            raise InputError(f"{record.id} already names a finding with other content. Give this one a new @id.")


def commit_claims(run: Run, claims: Sequence[str | Finding]) -> list[str]:
    """An imported record keeps its own id."""
    findings = [_finding(run, at, claim) if isinstance(claim, str) else claim for at, claim in enumerate(claims)]
    return run.commit_findings(findings)


def commit_draft(run: Run, manuscript: Manuscript) -> list[str]:
    findings = [_finding(run, at, sentence.text) for at, sentence in enumerate(manuscript.checkable)]
    for finding, sentence in zip(findings, manuscript.checkable, strict=True):
        finding.assay.sentence = sentence
    run.memos.put("draft", manuscript)
    return run.commit_findings(findings)


def _finding(run: Run, position: int, claim: str) -> Finding:
    return Finding(
        id=run.finding_id(position),
        content=claim,
        citations=[input_citation(run.id, position)],
        provenance=Provenance(source_type="user_explicit", trust="user_stated"),
        extensions=Extensions(assay=AssayExtension(trace_id=run.id)),
    )
