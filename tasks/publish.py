"""Step 5: write the answer from the store's gated findings and disputes, and save it."""

from collections.abc import Sequence
from functools import partial

from assay.calibration.calibrators import calibrate_answer
from assay.gate.confidence import answer_confidence
from assay.gate.credibility import credibility
from assay.gate.disputes import find_disputes
from assay.gate.independence import count_independent
from assay.gate.support import supporting_works
from assay.reports.answer import Answer
from assay.runs.budget import Budget
from assay.runs.run import Run
from assay.schemas.base import now
from assay.schemas.findings import Finding
from assay.schemas.results import ConfidenceFactors, CostMetadata, DiscoveryEvent, Dispute, Gap, OpenQuestion, Result
from assay.schemas.sources import Work
from assay.tasks.falsify import OUT_OF_BUDGET, OVER_THE_CLAIM_BUDGET
from assay.tasks.policy import step
from assay.tasks.searching import Gathered
from assay.tasks.synthesize import Synthesized
from assay.tasks.workspace import Workspace, workspace
from assay.tasks.writing import checked_prose

CURRENT_YEARS = 2
RECENT_YEARS = 5
_SOURCE_NAMES = {"arxiv": "arXiv", "web": "the web", "scholar": "scholarly indexes"}


@step("publish")
def publish(run_id: str) -> Result:
    space = workspace()
    run = space.run(run_id)
    with run.step("publish"):
        result = _result(space, run)
        for citation in result.citations:
            decision = f"[{citation.number}] {citation.title}"
            run.record("publish", "citation_recorded", decision, category=citation.source, locator=citation.locator)
        recorded = {event.decision for event in space.store.runs.events(run.id, "gap_recorded")}
        for gap in (gap for gap in result.gaps if gap.detail not in recorded):
            run.record_gap("publish", gap)
        for event in result.discovery_events:
            run.record("publish", "discovery_recorded", event.reason, category=event.type, query=event.query)
        space.store.runs.save_result(result)
    run.write_files()
    return result


def _result(space: Workspace, run: Run) -> Result:
    gathered, synthesized = Gathered.of(run), Synthesized.of(run)
    synthesis, subject, is_question = synthesized.synthesis, run.summary.subject, bool(run.request.question)
    findings = space.store.findings.of_run(run.id)
    checked_here = [finding for finding in findings if not finding.assay.verdict_imported]
    disputes = find_disputes(checked_here, one_question=is_question)
    gaps = [*gathered.gaps, *synthesized.gaps, *synthesis.gaps, *_dispute_gaps(subject, disputes)]
    gaps += _unread(findings)
    # An outage is never reported as "nothing found", and leaves the run open to `resume`.
    outage = not gathered.sources or bool(gathered.papers and not synthesized.tokens_read)
    unfinished = outage or synthesized.over_budget
    gaps += _untested(findings) if findings or unfinished else _missing_answer(subject, gaps)
    answer = Answer(
        checked_here,
        disputes,
        is_question=is_question,
        searched_anything=not outage,
        over_budget=synthesized.over_budget,
        write=partial(checked_prose, space, run),
    )
    paid = Budget(space.settings, run).spent() if run.request.engine == "claude" else None
    relevance = synthesis.relevance if is_question else 1.0
    exhausted = any(gap.category == "budget_exhausted" for gap in gaps)
    confidence = answer_confidence(answer.findings_shown, relevance, disputed=bool(disputes))
    result = Result(
        question=subject,
        status="complete" if not unfinished and all(finding.attempted for finding in findings) else "partial",
        answer=answer.text,
        statements=answer.statements,
        findings=findings,
        disputes=disputes,
        citations=answer.citations,
        gaps=gaps,
        discovery_events=[*synthesis.discovery_events, *(_discovery(subject, dispute) for dispute in disputes)],
        open_questions=[*synthesis.open_questions, *map(_open_question, disputes)],
        confidence=confidence,
        uncalibrated_confidence=confidence if is_question else None,
        confidence_factors=_factors(space, answer.findings_shown, findings, relevance, exhausted),
        cost_metadata=CostMetadata(
            tokens_used=paid.tokens if paid else synthesized.tokens_read,
            iterations_run=gathered.iterations,
            wall_time_sec=_wall_time(run),
            budget_exhausted=exhausted,
            model_id=space.engine(run).model_id,
            estimated_cost_usd=paid.cost_usd if paid else 0.0,
        ),
        searched=_searched(gathered),
        trace_id=run.id,
    )
    calibrate_answer(space.store, result)
    return result


def _dispute_gaps(subject: str, disputes: Sequence[Dispute]) -> list[Gap]:
    return [Gap(topic=subject, detail=_who_disagrees(d), category="contradictory_sources") for d in disputes]


def _who_disagrees(dispute: Dispute) -> str:
    one, other = (" and ".join(quote.work.byline for quote in side) for side in (dispute.one_side, dispute.other_side))
    return f"The results of {one} conflict with those of {other}."


def _discovery(subject: str, dispute: Dispute) -> DiscoveryEvent:
    locator = dispute.other_side[0].work.locator
    return DiscoveryEvent(type="contradiction", query=subject, reason=_who_disagrees(dispute), source_locator=locator)


def _open_question(dispute: Dispute) -> OpenQuestion:
    one, other = dispute.one_side[0].work, dispute.other_side[0].work
    question = f"What differs between the setups of {one.byline} and {other.byline}?"
    return OpenQuestion(question=question, context=dispute.summary, priority="high", source_locator=other.locator)


def _wall_time(run: Run) -> float:
    """From the run's start until it was first complete, however much later it is published again."""
    earlier = run.store.runs.result(run.id)
    if earlier and earlier.status == "complete":
        return earlier.cost_metadata.wall_time_sec
    return round((now() - run.summary.created_at).total_seconds(), 1)


def _missing_answer(subject: str, gaps: Sequence[Gap]) -> list[Gap]:
    if any(gap.category in ("scope_exceeded", "source_not_found") for gap in gaps):
        return []
    detail = "Nothing in the sources searched answers the question. Add papers on it, or widen --sources."
    return [Gap(topic=subject, detail=detail, category="source_not_found")]


def _unread(findings: Sequence[Finding]) -> list[Gap]:
    queries = (query for finding in findings for claim in finding.verification.claims for query in claim.queries)
    pages = sorted({page for query in queries for page in query.unread})
    detail = f"The gate could not read all that its searches found, and may have missed evidence. {' '.join(pages)}"
    return [Gap(topic="the gate", detail=detail, category="access_denied")] if pages else []


def _untested(findings: Sequence[Finding]) -> list[Gap]:
    reasons = [finding.verification.verdict_basis for finding in findings if not finding.attempted]
    return [
        Gap(
            topic="the gate",
            detail=f"{reason.rstrip('.')} ({reasons.count(reason)} of {len(findings)} findings).",
            category="budget_exhausted"
            if OVER_THE_CLAIM_BUDGET in reason or OUT_OF_BUDGET in reason
            else "access_denied",
        )
        for reason in dict.fromkeys(reasons)
    ]


def _factors(
    space: Workspace, shown: Sequence[Finding], findings: Sequence[Finding], relevance: float, exhausted: bool
) -> ConfidenceFactors:
    asserted = [finding for finding in shown if finding.assay.status == "active"]
    works: list[Work] = [work for finding in shown for work in supporting_works(finding)]
    credible = [credibility(work, space.settings.credible_domains) == "credible" for work in works]
    age = min((now().year - work.year for work in works if work.year), default=None)
    recency = (
        None if age is None else "current" if age <= CURRENT_YEARS else "recent" if age <= RECENT_YEARS else "dated"
    )
    return ConfidenceFactors(
        num_corroborating_sources=count_independent(work for f in asserted for work in supporting_works(f)),
        source_authority="low" if not any(credible) else "high" if all(credible) else "medium",
        contradiction_detected=any(finding.evidence("contradicts") for finding in findings),
        query_specificity_match=round(relevance, 2),
        budget_exhausted=exhausted,
        recency=recency,
    )


def _searched(gathered: Gathered) -> str:
    size = f"({gathered.library_size:,} source{'s' * (gathered.library_size != 1)})"
    if gathered.sources == ["library"]:
        size = f"only {size}"
    names = [_SOURCE_NAMES.get(name, f"your library {size}") for name in gathered.sources]
    listed = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
    topics = {gap.topic for gap in gathered.gaps}
    down = [*(words for name, words in _SOURCE_NAMES.items() if name in topics), *sorted(gathered.services_down)]
    missed = f" Not reached: {', '.join(down)}." if down else ""
    return (f"Searched {listed}." if names else "No source could be searched.") + missed
