"""Step 1: search the chosen sources, and go round again while too little has been found."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from assay.engines.base import Exploration
from assay.errors import SourceUnavailableError
from assay.runs.run import Run
from assay.schemas.sources import Candidate, SourceName
from assay.sources.base import distinct
from assay.tasks.desk import RunDesk
from assay.tasks.policy import step
from assay.tasks.searching import Gathered, probe, usable_sources
from assay.tasks.workspace import Workspace, workspace

ENOUGH_PAPERS = 3


@step("gather")
def gather(run_id: str) -> list[Candidate]:
    """Returns the papers and pages to ingest."""
    space = workspace()
    run = space.run(run_id)
    if run.has_findings:
        return []
    with run.step("gather"):
        gathered = _Gathering(space, run).until_enough()
        gathered.save(run)
    return gathered.papers


@step("reach-sources")
def reach_sources(run_id: str) -> None:
    """For a run that gathers nothing: a source that is down now is a gap, and stays out of the gate's plan."""
    space = workspace()
    run = space.run(run_id)
    if not Gathered.of(run).sources:
        gathered = usable_sources(space, run)
        probe(space, gathered, gathered.sources)
        gathered.save(run)


class _Gathering:
    def __init__(self, space: Workspace, run: Run) -> None:
        self._space = space
        self._request = run.request
        self._engine = space.engine(run)
        self._desk = RunDesk(space, run)
        self._found = self._desk.found

    def until_enough(self) -> Gathered:
        """The engine explores if it can. Code does the rest: all of it, or what the engine left undone."""
        desk, found = self._desk, self._found
        exploration = self._engine.explore(self._request, desk) if found.sources else Exploration()
        found.iterations, found.gaps = exploration.iterations, [*found.gaps, *exploration.gaps]
        missed = {number: part for number, part in enumerate(found.parts, 1) if number not in desk.parts_searched}
        for number, part in missed.items():
            self._search(desk.sources, [part], number)
        if missed or not exploration.finished or not (found.papers or found.passages):
            self._search_by_plan()
            found.papers = distinct([*found.papers, *desk.best_hits()])[: self._request.limits.sources]
        probe(self._space, found, [source for source in desk.sources if source not in desk.sources_asked])
        return found

    def _search_by_plan(self) -> None:
        for iteration in range(self._request.limits.iterations):
            queries = self._engine.plan(self._request, iteration)
            wanting = [source for source in self._desk.sources if not self._has_enough(source, iteration)]
            if not queries or not wanting:
                break
            self._found.iterations = max(self._found.iterations, iteration + 1)
            self._search(wanting, queries)

    def _has_enough(self, source: SourceName, iteration: int) -> bool:
        if source != "library":
            hits = sum(hit.work.source == source for hit in self._desk.best_hits())
            return hits >= min(ENOUGH_PAPERS, self._request.limits.sources)
        if self._request.context and iteration < 2:
            return False
        scores = self._space.library.relevance(self._request.question or "", self._desk.library_passages[:10])
        return any(score > 0 for score in scores)

    def _search(self, sources: Sequence[SourceName], queries: list[str], part: int = 0) -> None:
        def ask(source: SourceName) -> None:
            with suppress(SourceUnavailableError):  # The desk has made it a gap.
                for query in queries:
                    self._desk.search(source, query, part)

        with ThreadPoolExecutor() as pool:
            list(pool.map(ask, sources))
