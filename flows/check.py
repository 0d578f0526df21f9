"""The gate alone: on the user's own claims, or on the findings of an earlier run."""

from prefect import State, flow, unmapped
from prefect.futures import as_completed

from assay.errors import InputError
from assay.flows.lifecycle import after, attended, bounded_runner, final_state, recording_failure, run_name, start_run
from assay.progress import Progress
from assay.runs.claims import commit_claims, describe_claims
from assay.runs.inputs import checked_text, make_request
from assay.schemas.requests import Depth, EngineName
from assay.schemas.results import Result
from assay.schemas.sources import DEFAULT_COLLECTION, SourceName
from assay.tasks.falsify import falsify
from assay.tasks.gather import reach_sources
from assay.tasks.publish import publish
from assay.tasks.workspace import workspace


@flow(name="check", flow_run_name=run_name, task_runner=bounded_runner(), persist_result=False)
@attended
def check(
    claims: list[str] | None = None,
    depth: Depth = "balanced",
    engine: EngineName = "local",
    sources: list[SourceName] | None = None,
    collection: str = DEFAULT_COLLECTION,
    run_key: str | None = None,
    max_cost: float | None = None,
    since: str | None = None,
    include_domains: list[str] | None = None,
    exclude_domains: list[str] | None = None,
) -> Result | State[Result]:
    """Try to disprove each claim.

    Args:
        claims: What to test, each in up to 2,000 characters.
        depth: Two, four or six searches against each claim.
        engine: What splits claims and labels passages.
        sources: Where to search. By default, the worker's ASSAY_SOURCES.
        collection: The part of the library to search.
        run_key: In place of claims, the id of a stored run whose findings to test.
        max_cost: The most that the claude engine may spend on the whole run, in US dollars.
        since: Leave out sources from before this date, such as 2021 or 2021-06-30.
        include_domains: Take outside sources only from these sites.
        exclude_domains: Take no outside source from these sites.
    """
    space = workspace()
    if run_key:
        run = space.run(run_key)
    elif claims:
        texts = [checked_text(claim, f"Claim {number}") for number, claim in enumerate(claims, 1)]
        request = make_request(
            space.settings,
            depth=depth,
            engine=engine,
            sources=sources,
            collection=collection,
            max_cost=max_cost,
            since=since,
            include_domains=include_domains,
            exclude_domains=exclude_domains,
        )
        run = start_run(request, describe_claims(texts))
        commit_claims(run, texts)
    else:
        raise InputError("There is nothing to check. Give at least one claim.")

    with recording_failure(run):
        reached = reach_sources(run.id, return_state=True)
        reached.result()
        verdicts = falsify.map(unmapped(run.id), space.store.findings.ids_of_run(run.id), wait_for=after(reached))
        progress = Progress("Testing claims", len(verdicts))
        for verdict in as_completed(list(verdicts)):
            verdict.result()
            progress.advance()
        return final_state(publish(run.id, wait_for=list(verdicts)))
