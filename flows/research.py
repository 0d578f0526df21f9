"""gather → arxiv-ingest → synthesize → falsify → publish"""

from prefect import State, flow, unmapped

from assay.flows.lifecycle import after, attended, bounded_runner, final_state, recording_failure, run_name, start_run
from assay.runs.inputs import make_request
from assay.schemas.requests import Depth, EngineName
from assay.schemas.results import Result
from assay.schemas.sources import DEFAULT_COLLECTION, SourceName
from assay.tasks.arxiv_ingest import ingest_paper
from assay.tasks.falsify import falsify
from assay.tasks.gather import gather
from assay.tasks.publish import publish
from assay.tasks.synthesize import synthesize
from assay.tasks.workspace import workspace


@flow(name="research", flow_run_name=run_name, task_runner=bounded_runner(), persist_result=False)
@attended
def research(
    question: str,
    context: str = "",
    depth: Depth = "balanced",
    engine: EngineName = "local",
    sources: list[SourceName] | None = None,
    collection: str = DEFAULT_COLLECTION,
    only: list[str] | None = None,
    max_iterations: int | None = None,
    budget: int | None = None,
    max_sources: int | None = None,
    query_budget: int | None = None,
    claim_budget: int | None = None,
    run_key: str | None = None,
    max_cost: float | None = None,
    since: str | None = None,
    include_domains: list[str] | None = None,
    exclude_domains: list[str] | None = None,
) -> Result | State[Result]:
    """Answer a question, and try to disprove each finding before showing it.

    Args:
        question: What to find out, in up to 2,000 characters.
        context: What you already know or care about. It steers the search.
        depth: A preset for the limits below.
        engine: What proposes findings and labels passages.
        sources: Where to search. By default, the worker's ASSAY_SOURCES.
        collection: The part of the library to search.
        only: Search only these source ids of the library.
        max_iterations: Rounds of gathering, 1 to 20.
        budget: Tokens for gathering, 1,000 or more.
        max_sources: How many sources to read.
        query_budget: Searches against each claim, 1 to 10.
        claim_budget: How many claims to test. The rest stay pending.
        run_key: The id of an unfinished run to go on with, as it was first asked.
        max_cost: The most that the claude engine may spend on the whole run, in US dollars.
        since: Leave out sources from before this date, such as 2021 or 2021-06-30.
        include_domains: Take outside sources only from these sites.
        exclude_domains: Take no outside source from these sites.
    """
    request = make_request(
        workspace().settings,
        question=question,
        context=context,
        depth=depth,
        engine=engine,
        sources=sources,
        collection=collection,
        only=only,
        max_iterations=max_iterations,
        budget=budget,
        max_sources=max_sources,
        query_budget=query_budget,
        claim_budget=claim_budget,
        max_cost=max_cost,
        since=since,
        include_domains=include_domains,
        exclude_domains=exclude_domains,
    )
    run = workspace().run(run_key) if run_key else start_run(request, request.question or "")
    with recording_failure(run):
        papers = gather(run.id, return_state=True)
        ingested = ingest_paper.map(unmapped(run.id), papers.result(), wait_for=after(papers))
        findings = synthesize(run.id, ingested.result(), wait_for=after(papers, *ingested), return_state=True)
        verdicts = falsify.map(unmapped(run.id), findings.result(), wait_for=after(findings))
        verdicts.result()
        return final_state(publish(run.id, wait_for=after(*verdicts or [findings])))
