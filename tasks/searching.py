"""Searches outside sources on a run's behalf, and keeps track of which ones it can reach."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest

from assay.drafts.resolving import is_titled
from assay.library.library import FETCHED
from assay.runs.inputs import library_ids
from assay.runs.run import Run
from assay.schemas.base import Record
from assay.schemas.results import Gap
from assay.schemas.sources import Candidate, Passage, SearchOutcome, SourceName, Work
from assay.sources.filters import allows
from assay.store.passages import Scope
from assay.tasks.workspace import Workspace


class Gathered(Record):
    """What a run has to work with."""

    sources: list[SourceName] = []
    """Those that answered. The gate plans its queries on these."""
    services_down: list[str] = []
    """Services of those sources, such as Tavily, that did not answer. The gate leaves them out."""
    parts: list[str] = []
    """The sub-questions, if the engine divided the question."""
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
    return Scope(run.request.collection, tuple(library_ids(run.store, run.request) or ()))


def usable_sources(space: Workspace, run: Run) -> Gathered:
    """The requested sources, less an empty library."""
    chosen = library_ids(run.store, run.request)
    size = space.store.sources.sizes().get(run.request.collection, 0) if chosen is None else len(chosen)
    return Gathered(sources=[name for name in run.request.sources if size or name != "library"], library_size=size)


def search(
    space: Workspace, run: Run, source: SourceName, query: str, limit: int, leaving_out: Sequence[str] = ()
) -> SearchOutcome:
    """Replayed within the run, so that a retry sees the same results and waits for nothing twice."""
    key = f"search {source} {limit} {query}"
    if recorded := run.memos.get(key, SearchOutcome):
        return recorded
    outcome = space.source(source).without(leaving_out).search(query, limit, run.request.filters)
    if draft := run.request.draft:  # Its own preprint is no evidence for it.
        outcome.candidates = [hit for hit in outcome.candidates if not is_titled(hit.work, draft.title)]
    works = space.retractions.checked([hit.work for hit in outcome.candidates])
    outcome.candidates = [hit.model_copy(update={"work": w}) for hit, w in zip(outcome.candidates, works, strict=True)]
    if not outcome.incomplete:
        run.memos.put(key, outcome)
    return outcome


def interleaved(rankings: Iterable[Sequence[Passage]]) -> list[Passage]:
    """Each ranking's best passage, then each one's second best, and so on."""
    return list(filter(None, chain.from_iterable(zip_longest(*rankings))))


def admissible(space: Workspace, run: Run, gathered: Gathered, passages: Sequence[Passage]) -> list[Passage]:
    """Without retracted works, and pages that turn out to be what the filters rule out."""
    works = {passage.snapshot_id: passage.work for passage in passages}
    # The library's DOIs are sent out only by a run that searches the scholarly indexes anyway.
    if "scholar" in gathered.sources:
        journals = {key: work for key, work in works.items() if work.doi and not work.arxiv_id}
        works |= zip(journals, space.retractions.checked(journals.values()), strict=True)

    def counts(work: Work) -> bool:
        ruled_out = work.source == "web" and not allows(run.request.filters, Candidate(work=work, summary=""))
        return work.retraction != "retracted" and not ruled_out

    return [passage for passage in passages if counts(works[passage.snapshot_id])]


def probe(space: Workspace, gathered: Gathered, sources: Sequence[SourceName]) -> None:
    # Opened on this thread, whose Prefect context knows the server that holds their keys.
    outside = {name: space.source(name) for name in sources if name != "library"}
    with ThreadPoolExecutor() as pool:
        outages = list(pool.map(lambda source: source.probe_services(), outside.values()))
    for name, down in zip(outside, outages, strict=True):
        if len(down) == len(outside[name].services):
            mark_down(gathered, name, "; ".join(down.values()) or f"Every service of {name} is switched off.")
        else:
            mark_services_down(gathered, down)


def mark_down(gathered: Gathered, source: SourceName, reason: str) -> None:
    if source in gathered.sources:
        gathered.sources.remove(source)
        gathered.gaps.append(Gap(topic=source, detail=reason, category="access_denied"))


def mark_services_down(gathered: Gathered, reasons: Mapping[str, str]) -> None:
    for service in (service for service in reasons if service not in gathered.services_down):
        gathered.services_down.append(service)
        gathered.gaps.append(Gap(topic=service, detail=reasons[service], category="access_denied"))
