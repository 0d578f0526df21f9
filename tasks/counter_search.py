"""Tests one claim: runs the searches against it, and has the engine label what they find."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from assay.engines.base import ClaimPlan, Engine, Judgement
from assay.errors import SourceUnavailableError, UnreadableFileError
from assay.gate.credibility import credibility
from assay.library.passages import cut
from assay.library.quotes import checked_quote
from assay.runs.run import Run
from assay.schemas.findings import Claim, Evidence, Finding, Query
from assay.schemas.sources import Candidate, Passage, Quote, SourceName
from assay.sources.base import summary_document
from assay.tasks.fetching import read
from assay.tasks.searching import Gathered, admissible, interleaved, library_scope, search
from assay.tasks.workspace import Workspace
from assay.text.words import coverage

PASSAGES_A_QUERY = 12
PASSAGES_A_WORK = 5
CANDIDATES_A_QUERY = 5
PAGES_A_QUERY = 3


class InvalidRecordError(Exception):
    """An engine's judgement cannot be verified, so it can neither be used nor safely left out."""


class CounterSearch:
    def __init__(self, space: Workspace, run: Run, engine: Engine, finding: Finding) -> None:
        self._space = space
        self._run = run
        self._engine = engine
        self._gathered = Gathered.of(run)
        self.library_scope = library_scope(run)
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
        outside = [query for query in claim.queries if query.source != "library"]
        with ThreadPoolExecutor() as pool:
            searching = [pool.submit(self._search_outside, query, claim.text) for query in outside]
            found = interleaved([*self._search_library(claim.queries), *(each.result() for each in searching)])
        passages = {passage.key: passage for passage in admissible(self._space, self._run, self._gathered, found)}
        if passages:
            judgement = self._engine.judge(plan, list(passages.values()), self._rivals)
            passages |= {rival.key: rival for rival in self._rivals if rival.key not in passages}
            claim.evidence = self._evidence(judgement, passages)
            claim.passages_on_subject = [key for key in judgement.on_subject if key in passages]

    def _search_library(self, queries: list[Query]) -> list[list[Passage]]:
        mine = [query for query in queries if query.source == "library"]
        found = self._space.library.retrieve(
            [q.text for q in mine], self.library_scope, PASSAGES_A_QUERY, PASSAGES_A_WORK
        )
        for query, passages in zip(mine, found, strict=True):
            _record_hits(query, passages)
        return found

    def _search_outside(self, query: Query, claim: str) -> list[Passage]:
        limit, down = PAGES_A_QUERY if query.source == "web" else CANDIDATES_A_QUERY, self._gathered.services_down
        try:
            outcome = search(self._space, self._run, query.source, query.text, limit, down)
        except SourceUnavailableError as error:
            query.outcome, query.error = "failed", str(error)
            return []
        library, scope = self._space.library, self._gathered.fetched_scope
        full_texts = library.retrieve([query.text], scope, PASSAGES_A_QUERY)[0] if scope else []
        known = {passage.work.source_id for passage in full_texts}
        fresh = [hit for hit in outcome.candidates if hit.work.source_id not in known]
        with ThreadPoolExecutor() as pool:
            texts = list(pool.map(lambda hit: self._passages_of(hit, claim, query), fresh))
        passages = interleaved([full_texts, [passage for text in texts for passage in text]])
        _record_hits(query, passages)
        if outcome.incomplete:
            query.outcome, query.error = "failed", outcome.incomplete
        return passages

    def _passages_of(self, hit: Candidate, claim: str, query: Query) -> list[Passage]:
        """A paper's abstract states its results. A page's snippet is only a fragment, so the page is read."""
        if hit.work.source != "web":
            return self._space.library.keep(summary_document(hit)) if hit.summary.strip() else []
        try:
            page, warnings = read(self._space, self._run, "falsify", hit)
        except (SourceUnavailableError, UnreadableFileError) as error:
            query.unread.append(f"{hit.work.locator}: {error}")
            return []
        query.unread += [f"{hit.work.locator}: {warning}" for warning in warnings]
        passages = cut(page, self._space.models.embedder)
        return sorted(passages, key=lambda passage: -coverage(claim, passage.text))[:PASSAGES_A_WORK]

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
