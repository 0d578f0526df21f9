"""Searches outside sources on a run's behalf, and keeps track of which ones it can reach."""

from assay.library.library import FETCHED
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.results import Gap
from assay.schemas.sources import Candidate, SearchOutcome, SourceName
from assay.store.passages import Scope
from assay.tasks.workspace import Workspace


class Gathered(Record):
    """What a run has to work with."""

    sources: list[SourceName] = []
    """Those that answered. The gate plans its queries on these."""
    papers: list[Candidate] = []
    passages: dict[str, float] = {}
    """Scores by key. The text stays in the library, so that a purge leaves none behind."""
    gaps: list[Gap] = []
    iterations: int = 0
    library_size: int = 0

    @staticmethod
    def of(run: Run) -> "Gathered":
        gathered = run.memos.get("gathered", Gathered) or Gathered()
        for dropped in [name for name in gathered.sources if name not in run.request.sources]:
            mark_down(gathered, dropped, f"{dropped} was dropped when the run was resumed.")
        return gathered

    def save(self, run: Run) -> None:
        run.memos.put("gathered", self)
        for gap in self.gaps:
            run.record_gap("gather", gap)

    @property
    def fetched_scope(self) -> Scope | None:
        return Scope(FETCHED, tuple(paper.work.source_id for paper in self.papers)) if self.papers else None


def library_scope(run: Run) -> Scope:
    return Scope(run.request.collection, tuple(run.request.only))


def usable_sources(space: Workspace, run: Run) -> Gathered:
    """The requested sources, less an empty library."""
    size = len(set(run.request.only)) or space.store.sources.sizes().get(run.request.collection, 0)
    return Gathered(sources=[name for name in run.request.sources if size or name != "library"], library_size=size)


def search(space: Workspace, run: Run, source: SourceName, query: str, limit: int) -> SearchOutcome:
    """Replayed within the run, so that a retry sees the same results and waits for nothing twice."""
    key = f"search {source} {limit} {query}"
    if recorded := run.memos.get(key, SearchOutcome):
        return recorded
    outcome = space.source(source).search(query, limit)
    if not outcome.incomplete:
        run.memos.put(key, outcome)
    return outcome


def mark_down(gathered: Gathered, source: SourceName, reason: str) -> None:
    gathered.sources.remove(source)
    gathered.gaps.append(Gap(topic=source, detail=reason, category="access_denied"))
