"""Tests one claim: runs the searches against it, and has the engine label what they find."""

from itertools import chain, cycle, zip_longest

from assay.engines.base import ClaimPlan, Engine, Judgement
from assay.errors import SourceUnavailableError
from assay.gate.credibility import credibility
from assay.library.quotes import checked_quote
from assay.runs.run import Run
from assay.schemas.findings import Claim, Evidence, Finding, Query
from assay.schemas.sources import Passage, Quote, SourceName
from assay.sources.base import summary_document
from assay.tasks.searching import Gathered, library_scope, search
from assay.tasks.workspace import Workspace

PASSAGES_A_QUERY = 12
PASSAGES_A_WORK = 5
CANDIDATES_A_QUERY = 5


class InvalidRecordError(Exception):
    """An engine's judgement cannot be verified, so it can neither be used nor safely left out."""


class CounterSearch:
    def __init__(self, space: Workspace, run: Run, engine: Engine, finding: Finding) -> None:
        self._space = space
        self._run = run
        self._engine = engine
        self._gathered = Gathered.of(run)
        self._rivals = _rivals(space, finding)

    def plan(self, plan: ClaimPlan) -> Claim:
        claim = Claim(text=plan.text, criterion=plan.criterion, testable=plan.testable)
        if plan.testable:
            # With every source down, the queries are still planned: they fail, and the round is kept for later.
            sources = self._gathered.sources or [name for name in self._run.request.sources if name != "library"]
            texts = self._engine.counter_queries(plan, self._run.request.limits.queries)
            claim.queries = _assign(texts, sources, self._run.request.limits.queries)
        return claim

    def test(self, plan: ClaimPlan, claim: Claim) -> None:
        """Fills in the claim's record."""
        found = [*self._search_library(claim.queries), *(self._search_outside(q) for q in claim.queries)]
        # Each query's best passage, then each query's second best, and so on.
        interleaved = filter(None, chain.from_iterable(zip_longest(*found)))
        passages = {passage.key: passage for passage in interleaved if passage.work.retraction != "retracted"}
        if passages:
            judgement = self._engine.judge(plan, list(passages.values()), self._rivals)
            passages |= {rival.key: rival for rival in self._rivals if rival.key not in passages}
            claim.evidence = self._evidence(judgement, passages)
            claim.passages_on_subject = [key for key in judgement.on_subject if key in passages]

    def _search_library(self, queries: list[Query]) -> list[list[Passage]]:
        mine = [query for query in queries if query.source == "library"]
        found = self._space.library.retrieve(
            [q.text for q in mine], library_scope(self._run), PASSAGES_A_QUERY, PASSAGES_A_WORK
        )
        for query, passages in zip(mine, found, strict=True):
            _record_hits(query, passages)
        return found

    def _search_outside(self, query: Query) -> list[Passage]:
        if query.source == "library":
            return []
        try:
            outcome = search(self._space, self._run, query.source, query.text, CANDIDATES_A_QUERY)
        except SourceUnavailableError as error:
            query.outcome, query.error = "failed", str(error)
            return []
        library, scope = self._space.library, self._gathered.fetched_scope
        full_texts = library.retrieve([query.text], scope, PASSAGES_A_QUERY)[0] if scope else []
        read = {passage.work.source_id for passage in full_texts}
        fresh = [candidate for candidate in outcome.candidates if candidate.work.source_id not in read]
        summaries = [passage for candidate in fresh for passage in library.keep(summary_document(candidate))]
        passages = [passage for pair in zip_longest(full_texts, summaries) for passage in pair if passage]
        _record_hits(query, passages)
        if outcome.incomplete:
            query.outcome, query.error = "failed", outcome.incomplete
        return passages

    def _evidence(self, judgement: Judgement, passages: dict[str, Passage]) -> list[Evidence]:
        evidence = []
        for label in judgement.labels:
            passage = passages.get(label.passage_key)
            snapshot = passage and self._space.store.sources.snapshot(passage.snapshot_id)
            quote = passage and snapshot and checked_quote(snapshot, passage, label.quote)
            if quote:
                standing = credibility(quote.work, self._space.settings.credible_domains)
                evidence.append(
                    Evidence(**dict(quote), stance=label.stance, strength=label.strength, credibility=standing)
                )
            elif label.stance != "supports":  # Leaving this out could turn into a false `survived`.
                raise InvalidRecordError("a quote against it is not in the stored text")
        return evidence


def _assign(texts: list[str], sources: list[SourceName], budget: int) -> list[Query]:
    """Every source gets the best query. The others go to the library, which is free, or else take turns."""
    spare: list[SourceName] = ["library"] if "library" in sources else sources
    rest = zip(texts[1 : 1 + max(0, budget - len(sources))], cycle(spare), strict=False)
    return [Query(text=text, source=source) for text, source in (*((texts[0], name) for name in sources), *rest)]


def _rivals(space: Workspace, finding: Finding) -> list[Passage]:
    """The other quotes of the answer that the finding was first part of, unless their source has been removed."""
    findings = space.store.findings
    while finding.assay.supersedes:
        finding = findings.get(finding.assay.supersedes)
    if not finding.assay.quotes or finding.assay.verdict_imported:
        return []
    others = (other for other in findings.of_run(findings.first_run(finding.id)) if other.id != finding.id)
    quotes = (quote for other in others for quote in other.assay.quotes)
    return [_as_passage(quote) for quote in quotes if space.store.sources.holdings(source_id=quote.source_id)]


def _as_passage(quote: Quote) -> Passage:
    place = quote.model_dump(include={"snapshot_id", "work", "section", "page", "start"})
    return Passage(**place, kind="text", text=quote.quote)


def _record_hits(query: Query, passages: list[Passage]) -> None:
    query.outcome, query.hits = "ran", list(dict.fromkeys(passage.work.source_id for passage in passages))
