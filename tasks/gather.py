"""Step 1: search the chosen sources, and go round again while too little has been found."""

from prefect import task

from assay.errors import SourceUnavailableError
from assay.progress import log
from assay.runs.run import Run
from assay.schemas.results import Gap
from assay.schemas.sources import Candidate, Passage, SourceName
from assay.tasks.policy import RETRIED
from assay.tasks.searching import Gathered, library_scope, mark_down, search, usable_sources
from assay.tasks.workspace import Workspace, workspace

PASSAGES_A_QUERY = 60
PASSAGES_A_WORK = 16
CANDIDATES_A_SOURCE = 2
ENOUGH_PAPERS = 3
MIN_PAPER_RELEVANCE = -4.0


@task(name="gather", **RETRIED)
def gather(run_id: str) -> list[Candidate]:
    """Returns the arXiv papers to ingest."""
    space = workspace()
    run = space.run(run_id)
    if run.has_findings:
        return []
    with run.step("gather"):
        gathered = _Gathering(space, run).until_enough()
        gathered.save(run)
    return gathered.papers


@task(name="reach-sources", **RETRIED)
def reach_sources(run_id: str) -> None:
    """For a run that gathers nothing: a source that is down now is a gap, and stays out of the gate's plan."""
    space = workspace()
    run = space.run(run_id)
    if Gathered.of(run).sources:
        return
    gathered = usable_sources(space, run)
    for name in [name for name in gathered.sources if name != "library"]:
        try:
            space.source(name).probe()
        except SourceUnavailableError as error:
            mark_down(gathered, name, str(error))
    gathered.save(run)


class _Gathering:
    def __init__(self, space: Workspace, run: Run) -> None:
        self._space = space
        self._run = run
        self._question = run.request.question or ""
        self._found = usable_sources(space, run)
        self._passages: list[Passage] = []
        self._papers: dict[str, tuple[float, Candidate]] = {}

    def until_enough(self) -> Gathered:
        engine, limits = self._space.engine(self._run), self._run.request.limits
        for iteration in range(limits.iterations):
            queries = engine.plan(self._run.request, iteration)
            wanting = [source for source in self._found.sources if not self._has_enough(source)]
            if not queries or not wanting:
                break
            self._found.iterations += 1
            for source in wanting:
                self._search(source, queries)
        ranked = sorted(self._papers.values(), key=lambda scored: -scored[0])
        self._found.papers = [paper for _, paper in ranked[: limits.sources]]
        return self._found

    def _has_enough(self, source: SourceName) -> bool:
        if source != "library":
            return len(self._papers) >= min(ENOUGH_PAPERS, self._run.request.limits.sources)
        if self._run.request.context and self._found.iterations < 2:
            return False
        return any(score > 0 for score in self._space.library.relevance(self._question, self._passages[:10]))

    def _search(self, source: SourceName, queries: list[str]) -> None:
        for query in queries:
            log.info("Searching %s: %s", source, query)
            try:
                hits = self._search_library(query) if source == "library" else self._search_outside(source, query)
            except SourceUnavailableError as error:
                self._run.record("gather", "search_failed", str(error), source=source, query=query)
                mark_down(self._found, source, str(error))
                return
            self._run.record("gather", "search", f"{source}: {query}", source=source, query=query, hits=hits)

    def _search_library(self, query: str) -> list[str]:
        passages = self._space.library.search(query, library_scope(self._run), PASSAGES_A_QUERY, PASSAGES_A_WORK)
        self._passages += passages
        self._found.passages = {passage.key: passage.score for passage in passages} | self._found.passages
        return list(dict.fromkeys(passage.work.source_id for passage in passages))

    def _search_outside(self, source: SourceName, query: str) -> list[str]:
        outcome = search(self._space, self._run, source, query, CANDIDATES_A_SOURCE * self._run.request.limits.sources)
        if outcome.incomplete:
            detail = f"The search of {source} is partial: {outcome.incomplete}"
            self._found.gaps.append(Gap(topic=query, detail=detail, category="access_denied"))
        fresh = [c for c in outcome.candidates if c.work.retraction != "retracted" and not self._in_library(c)]
        scores = self._space.models.reranker.score(self._question, [f"{c.work.title}\n{c.summary}" for c in fresh])
        for score, candidate in zip(scores, fresh, strict=True):
            if score >= MIN_PAPER_RELEVANCE:
                self._papers[candidate.work.source_id] = (score, candidate)
        return [candidate.work.source_id for candidate in outcome.candidates]

    def _in_library(self, candidate: Candidate) -> bool:
        scope, source_id = library_scope(self._run), candidate.work.source_id
        searched = "library" in self._found.sources and (not scope.only or source_id in scope.only)
        return searched and bool(self._space.store.sources.holdings(scope.collection, source_id))
