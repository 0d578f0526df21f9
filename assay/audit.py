"""Checks a run against the stored texts and the gate's rules. It needs no model and no network."""

from collections.abc import Iterator
from functools import cache

from pydantic import ValidationError

from assay.errors import StoreError
from assay.gate import RULES_VERSION
from assay.gate.prose import prose_fault
from assay.gate.remediation import settle
from assay.reports.answer import as_text
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.findings import Finding
from assay.schemas.results import Result
from assay.schemas.snapshots import Snapshot, sha256
from assay.schemas.sources import Quote


class Audit(Record):
    trace_id: str
    problems: list[str] = []
    notes: list[str] = []
    verdicts_checked: int = 0
    quotes_checked: int = 0


def audit(run: Run) -> Audit:
    return _Auditor(run).audit()


class _Auditor:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._report = Audit(trace_id=run.id)
        self._snapshot = cache(self._checked_snapshot)

    def audit(self) -> Audit:
        report, findings = self._report, []
        for finding_id in self._run.store.findings.ids_of_run(self._run.id):
            try:
                findings.append(self._run.store.findings.get(finding_id))
            except ValidationError:
                report.problems.append(f"{finding_id}: its stored record is not valid.")
            else:
                report.problems += [f"{finding_id}: {problem}" for problem in self._finding(findings[-1])]
        try:
            result = self._run.store.runs.result(self._run.id)
        except ValidationError:
            report.problems.append("The stored result is not valid.")
        else:
            report.problems += self._result(result, findings) if result else []
            report.notes += [] if result else ["The run has no result yet."]
        return report

    def _finding(self, finding: Finding) -> Iterator[str]:
        if finding.assay.verdict_imported:
            self._report.notes.append(f"{finding.id}: its verdict was imported, and cannot be checked here.")
            return
        for quote in finding.all_quotes:
            yield from self._quote(quote)
        if not finding.attempted:
            self._report.notes.append(f"{finding.id}: pending, so it has no verdict to check.")
            if finding.assay.status != "pending":
                yield f"it has no verdict, yet its status is {finding.assay.status}."
            return
        self._report.verdicts_checked += 1
        yield from _queries(finding)
        yield from _rules(finding)
        verdict, attempted_at, logged = self._run.store.findings.stamp(finding.id)
        if (verdict, attempted_at) != (finding.verdict, finding.verification.attempted_at):
            yield "its stamp in the database differs from its record."
        if logged != [finding.verdict]:
            yield f"it should have one gate_run event saying {finding.verdict}, and has {logged or 'none'}."

    def _quote(self, quote: Quote) -> Iterator[str]:
        self._report.quotes_checked += 1
        snapshot = self._snapshot(quote.snapshot_id, quote.source_id)
        if snapshot is None:
            return
        name = f"the quote “{quote.quote[:60]}” from {quote.source_id}"
        if not snapshot.text.startswith(quote.quote, quote.start):
            yield f"{name} is not at its place in the stored text."
        elif quote.content_hash != snapshot.content_hash:
            yield f"{name} was taken from another text than the one stored."
        elif (quote.work, quote.page) != (snapshot.work, snapshot.span_at(quote.start).page_at(quote.start)):
            yield f"{name} is cited with another work or page."
        elif any(near not in snapshot.text for near in (quote.setup, quote.next_sentence) if near):
            yield f"the sentences shown around {name} are not in the stored text."

    def _checked_snapshot(self, snapshot_id: str, source_id: str) -> Snapshot | None:
        try:
            snapshot = self._run.store.sources.read_snapshot(snapshot_id)
        except StoreError:
            self._report.problems.append(f"The stored text of {source_id} is gone, so its quotes cannot be checked.")
            return None
        if sha256(snapshot.text) != snapshot.content_hash:
            self._report.problems.append(f"The stored text of {source_id} no longer has its SHA-256.")
        return snapshot

    def _result(self, result: Result, findings: list[Finding]) -> Iterator[str]:
        stored = {finding.id: finding for finding in findings}
        for published in (finding for finding in result.findings if finding.attempted):
            original = stored.get(published.id)
            if not original or (published.content, published.verification) != (original.content, original.verification):
                yield f"{published.id}: the result shows it otherwise than the store has it."
        quotes = [quote for finding in findings for quote in finding.all_quotes]
        recorded = {(quote.snapshot_id, quote.start, quote.quote) for quote in quotes}
        for citation in result.citations:
            if (citation.snapshot_id, citation.start, citation.raw_excerpt) not in recorded:
                yield f"Citation [{citation.number}] is not a quote of any finding or its evidence."
        sayable = {*(finding.content for finding in findings), *(quote.attributed for quote in quotes)}
        shown = [
            statement.text for statement in result.statements if statement.role != "headline" and not statement.written
        ]
        shown += [quote.attributed for dispute in result.disputes for quote in (*dispute.one_side, *dispute.other_side)]
        for text in (text for text in shown if text not in sayable):
            yield f"The answer says “{text[:60]}”, which is no finding and no recorded quote."
        yield from self._prose(result, findings)
        if result.answer != as_text(result.statements, result.findings):
            yield "The answer's text differs from its statements."
        path = self._run.result_path
        try:
            if path.exists() and Result.model_validate_json(path.read_bytes()) != result:
                yield f"{path} differs from the stored result. Delete it, and `assay replay` writes it again."
        except ValidationError:
            yield f"{path} is not a valid result. Delete it, and `assay replay` writes it again."

    def _prose(self, result: Result, findings: list[Finding]) -> Iterator[str]:
        accepted = {event.decision for event in self._run.store.runs.events(self._run.id, "sentence_accepted")}
        sayable = {finding.id: finding for finding in findings if finding.attempted and not finding.is_withheld}
        for sentence in (statement for statement in result.statements if statement.written):
            unchecked = None if sentence.text in accepted else "the trace does not show that it was checked"
            if fault := prose_fault(sentence.text, sentence.finding_ids, sayable) or unchecked:
                yield f"The answer says “{sentence.text[:60]}”, but {fault}."


def _queries(finding: Finding) -> Iterator[str]:
    if finding.verdict == "falsified":  # One refutation is enough, so the rest need not have run.
        return
    for claim in (claim for claim in finding.verification.claims if claim.testable):
        for query in (query for query in claim.queries if query.outcome != "ran"):
            yield f"its planned query “{query.text[:60]}” on {query.source} did not run."
        if not claim.queries or {query.source for query in claim.queries} != set(finding.verification.sources_covered):
            yield f"the claim “{claim.text[:60]}” was not searched on each source that the verdict says it covers."


def _rules(finding: Finding) -> Iterator[str]:
    verification = finding.verification
    if verification.rules_version != RULES_VERSION or not verification.trust_before or not verification.attempted_at:
        yield f"its verdict was not made by version {RULES_VERSION} of the rules."
        return
    before = finding.model_copy(deep=True)
    before.provenance.trust, before.assay.qualifiers = verification.trust_before, []
    expected = _outcome(settle(before, verification.claims, verification.attempted_at))
    if finding.assay.status == "superseded" or finding.assay.release:
        del expected["status"]
    for name, value in _outcome(finding).items():
        if expected.get(name, value) != value:
            yield f"its {name} is {value}, but the rules give {expected[name]} from its record."


def _outcome(finding: Finding) -> dict[str, object]:
    return {
        "verdict": finding.verdict if finding.attempted else "none",
        "claims' verdicts": [claim.verdict for claim in finding.verification.claims],
        "remediation": finding.verification.remediation,
        "trust": finding.provenance.trust,
        "status": finding.assay.status,
        "qualifiers": [quote.quote for quote in finding.assay.qualifiers],
        "support": finding.assay.support,
    }
