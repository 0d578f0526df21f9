"""Step 3: turn passages into a few findings, each with a quote that code has checked."""

from collections.abc import Sequence

from assay.engines.base import Draft, Synthesis
from assay.errors import BudgetExhaustedError
from assay.gate.citing import mif_citation
from assay.gate.credibility import credibility
from assay.gate.remediation import starting_trust
from assay.library.quotes import checked_quote, quotes_support
from assay.progress import log
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.findings import AssayExtension, Extensions, Finding, Provenance
from assay.schemas.results import Gap
from assay.schemas.sources import Passage, Quote
from assay.tasks.desk import PASSAGES_A_QUERY, PASSAGES_A_WORK
from assay.tasks.policy import step
from assay.tasks.searching import Gathered, admissible, interleaved, library_scope
from assay.tasks.workspace import Workspace, workspace

PASSAGES_A_PART = 4


class Synthesized(Record):
    """What `publish` needs besides the findings."""

    synthesis: Synthesis = Synthesis()
    gaps: list[Gap] = []
    tokens_read: int = 0
    over_budget: bool = False
    """The passages could not be read at all, so the question is still open."""

    @staticmethod
    def of(run: Run) -> "Synthesized":
        return run.memos.get("synthesized", Synthesized) or Synthesized()


@step("synthesize")
def synthesize(run_id: str, ingest_gaps: Sequence[Sequence[Gap]] = ()) -> list[str]:
    """Returns the findings' ids."""
    space = workspace()
    run = space.run(run_id)
    if run.has_findings:
        return space.store.findings.ids_of_run(run.id)
    with run.step("synthesize"):
        outcome = Synthesized(gaps=[gap for gaps in ingest_gaps for gap in gaps])
        passages = _within_budget(space, run, _ranked_passages(space, run), outcome)
        if passages:
            log.info("Reading %d passages", len(passages))
            try:
                outcome.synthesis = space.engine(run).synthesize(run.request, passages, Gathered.of(run).parts)
            except BudgetExhaustedError as error:
                outcome.over_budget = True
                outcome.gaps.append(Gap(topic=run.summary.subject, detail=str(error), category="budget_exhausted"))
        by_key = {passage.key: passage for passage in passages}
        findings: list[Finding] = []
        for draft in outcome.synthesis.drafts[: run.request.limits.findings]:
            if quotes := _checked_quotes(space, run, draft, by_key):
                statement, quotes = _as_far_as_supported(space, run, draft, quotes)
                if statement not in (finding.content for finding in findings):
                    findings.append(_finding(space, run, len(findings), statement, quotes))
        run.memos.put("synthesized", outcome)
        return run.commit_findings(findings)


def _ranked_passages(space: Workspace, run: Run) -> list[Passage]:
    gathered = Gathered.of(run)
    stored = space.library.passages.get(list(gathered.passages))
    passages = [passage.model_copy(update={"score": gathered.passages[key]}) for key, (passage, _) in stored.items()]
    if scope := gathered.fetched_scope:
        passages += space.library.search(run.request.question or "", scope, PASSAGES_A_QUERY, PASSAGES_A_WORK)
    ranked = [*_best_of_each_part(space, run, gathered), *sorted(passages, key=lambda passage: -passage.score)]
    ranked = admissible(space, run, gathered, list({passage.key: passage for passage in ranked}.values()))
    sources = list(dict.fromkeys(passage.work.source_id for passage in ranked))[: run.request.limits.sources]
    return [passage for passage in ranked if passage.work.source_id in sources]


def _best_of_each_part(space: Workspace, run: Run, gathered: Gathered) -> list[Passage]:
    """In turns, so that a part with weaker sources is not crowded out."""
    scopes = [gathered.fetched_scope, library_scope(run) if "library" in gathered.sources else None]
    found = (
        [passage for scope in scopes if scope for passage in space.library.search(part, scope, PASSAGES_A_PART)]
        for part in gathered.parts
    )
    return interleaved(sorted(each, key=lambda passage: -passage.score)[:PASSAGES_A_PART] for each in found)


def _within_budget(space: Workspace, run: Run, passages: list[Passage], outcome: Synthesized) -> list[Passage]:
    question, budget = run.request.question or "", run.request.limits.tokens
    for count, passage in enumerate(passages):
        tokens = space.models.embedder.count_tokens(passage.text)
        if outcome.tokens_read + tokens > budget:
            if unread := sum(score > 0 for score in space.library.relevance(question, passages[count:])):
                detail = f"The budget of {budget:,} tokens left relevant passages unread: {unread}. Raise --budget."
                outcome.gaps.append(Gap(topic=question, detail=detail, category="budget_exhausted"))
            return passages[:count]
        outcome.tokens_read += tokens
    return passages


def _checked_quotes(space: Workspace, run: Run, draft: Draft, passages: dict[str, Passage]) -> list[Quote]:
    """None at all, unless every quote is in the stored text."""
    quotes = []
    for pointer in draft.pointers:
        passage = passages.get(pointer.passage_key)
        quote = passage and checked_quote(space.store.sources.snapshot(passage.snapshot_id), passage, pointer.quote)
        if not quote:
            run.record("synthesize", "finding_rejected", "its quote is not in the source", draft=draft.model_dump())
            return []
        quotes.append(quote)
    return quotes


def _as_far_as_supported(space: Workspace, run: Run, draft: Draft, quotes: list[Quote]) -> tuple[str, list[Quote]]:
    """A statement that its quotes do not bear out gives way to the source's own words."""
    if draft.statement.strip() and quotes_support(space.models.entailment, quotes, draft.statement):
        return draft.statement, quotes
    run.record("synthesize", "statement_rejected", "its quote does not support it", draft=draft.model_dump())
    return quotes[0].attributed, quotes[:1]


def _finding(space: Workspace, run: Run, position: int, statement: str, quotes: list[Quote]) -> Finding:
    credible = [q.work for q in quotes if credibility(q.work, space.settings.credible_domains) == "credible"]
    return Finding(
        id=run.finding_id(position),
        content=statement,
        citations=[mif_citation(quote, "supports") for quote in quotes],
        provenance=Provenance(source_type="agent_inferred", trust=starting_trust(credible)),
        extensions=Extensions(assay=AssayExtension(trace_id=run.id, quotes=quotes, support="own source only")),
    )
