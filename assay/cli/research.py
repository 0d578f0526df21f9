"""`ask`, `check`, `falsify` and `resume`."""

from pathlib import Path
from typing import Annotated

import typer

from assay.cli import library, options
from assay.cli.options import DEFAULT, ClaimBudget, Collection, Depth, Engine, Json, Only, QueryBudget, RunId, Sources
from assay.cli.output import PARTIAL, say
from assay.cli.running import (
    FailOn,
    Output,
    build_request,
    check_output,
    finish,
    listed,
    resumable,
    show_result,
    stream_gate,
)
from assay.errors import InputError

app = typer.Typer()


@app.command(context_settings=options.TAKES_MORE_IDS)
def ask(
    command: typer.Context,
    question: Annotated[str, typer.Argument(help="Up to 2,000 characters.")],
    context: Annotated[str, typer.Option(help="What you already know or care about. It steers the search.")] = "",
    depth: Depth = "balanced",
    add_first: Annotated[list[Path] | None, typer.Option("--from", help="Add these to the library first.")] = None,
    engine: Engine = "local",
    sources: Sources = None,
    collection: Collection = DEFAULT,
    only: Only = None,
    max_iterations: Annotated[int | None, typer.Option(help="Rounds of gathering, 1 to 20.")] = None,
    budget: Annotated[int | None, typer.Option(help="Tokens for gathering, 1,000 or more.")] = None,
    max_sources: Annotated[int | None, typer.Option(help="How many sources to read.")] = None,
    query_budget: QueryBudget = None,
    claim_budget: ClaimBudget = None,
    max_cost: options.MaxCost = None,
    since: options.Since = None,
    include_domain: options.IncludeDomain = None,
    exclude_domain: options.ExcludeDomain = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with every finding tested."""
    from assay.orchestration.launch import run_research
    from assay.tasks.workspace import workspace

    check_output(output, *(add_first or []))
    request = build_request(
        sources,
        question=question,
        context=context,
        depth=depth,
        engine=engine,
        collection=collection,
        only=options.chosen_ids(only, command),
        max_iterations=max_iterations,
        budget=budget,
        max_sources=max_sources,
        query_budget=query_budget,
        claim_budget=claim_budget,
        max_cost=max_cost,
        since=since,
        include_domains=listed(include_domain),
        exclude_domains=listed(exclude_domain),
    )
    if add_first and "library" not in request.sources:
        raise InputError("--from adds to the library, so --sources must include library.")
    added = library.add_files(add_first, collection) if add_first else None
    if added:
        say(library.summarize(added))
    workspace().check(request)
    with resumable():
        result = run_research(request)
    show_result(result, as_json=as_json)
    finish(result, output=output)
    if added and added.problems:
        raise typer.Exit(PARTIAL)


@app.command(context_settings=options.TAKES_MORE_IDS)
def check(
    command: typer.Context,
    claim: Annotated[str | None, typer.Argument(help="A statement to test.")] = None,
    file: Annotated[Path | None, typer.Option(help="A claim a line; CSV or JSON Lines with `claim`; or MIF.")] = None,
    document: Annotated[Path | None, typer.Option(help="A draft: Markdown, text, PDF, Word or LaTeX.")] = None,
    bib: Annotated[Path | None, typer.Option(help="The draft's .bib, if it does not name one.")] = None,
    shared_server: Annotated[
        bool,
        typer.Option("--shared-server", help="Let a draft's text reach the Prefect server that is running or set."),
    ] = False,
    depth: Depth = "balanced",
    engine: Engine = "local",
    sources: Sources = None,
    collection: Collection = DEFAULT,
    only: Only = None,
    query_budget: QueryBudget = None,
    claim_budget: ClaimBudget = None,
    max_cost: options.MaxCost = None,
    since: options.Since = None,
    include_domain: options.IncludeDomain = None,
    exclude_domain: options.ExcludeDomain = None,
    output: Output = None,
    fail_on: FailOn = None,
    as_json: Json = False,
) -> None:
    """Try to disprove your own claims, or check a draft and its citations."""
    from assay.orchestration.launch import start_check, start_draft_check
    from assay.runs.claim_files import parse_claims
    from assay.runs.inputs import checked_text
    from assay.runs.user_files import read_text

    chosen = options.chosen_ids(only, command)
    if sum(given is not None for given in (claim, file, document)) != 1:
        raise InputError("Give either a claim or --file or --document.")
    if (bib or shared_server) and not document:
        raise InputError("--bib and --shared-server go with --document.")
    check_output(
        output,
        file,
        document,
        bib,
        *(document.parent.rglob("*.bib") if document and output and output.suffix == ".bib" else []),
    )
    request = build_request(
        "library" if document and sources is None else sources,
        depth=depth,
        engine=engine,
        collection=collection,
        only=chosen,
        query_budget=query_budget,
        claim_budget=claim_budget,
        max_cost=max_cost,
        since=since,
        include_domains=listed(include_domain),
        exclude_domains=listed(exclude_domain),
    )
    if document:
        run = start_draft_check(request, document, bib, private=not shared_server)
    elif file:
        run = start_check(request, parse_claims(read_text(file), file))
    else:
        run = start_check(request, [checked_text(claim or "", "The claim")])
    finish(stream_gate(run, as_json=as_json), fail_on, output)


@app.command()
def falsify(trace_id: RunId, fail_on: FailOn = None, as_json: Json = False) -> None:
    """Run the gate alone on a run's findings. Those that have had their round are skipped."""
    from assay.tasks.workspace import workspace

    run = workspace().run(trace_id)
    if not run.has_findings:
        raise InputError(f"The run {run.id} has no findings to test. If it is unfinished, use `assay resume`.")
    finish(stream_gate(run, as_json=as_json), fail_on)


@app.command()
def resume(
    trace_id: RunId,
    drop_source: Annotated[list[str] | None, typer.Option(help="Go on without this source.")] = None,
    budget: Annotated[int | None, typer.Option(help="A higher cap on tokens for gathering.")] = None,
    claim_budget: ClaimBudget = None,
    max_cost: options.MaxCost = None,
    fail_on: FailOn = None,
    as_json: Json = False,
) -> None:
    """Finish a partial, failed or interrupted run, doing only what is left."""
    from assay.orchestration.launch import run_research
    from assay.runs.inputs import amend_request
    from assay.tasks.workspace import workspace

    run = workspace().run(trace_id)
    if run.summary.status == "complete" and (drop_source or budget or claim_budget or max_cost):
        raise InputError(f"The run {run.id} is complete, so nothing is left to change. Ask again with the new limits.")
    if max_cost:
        workspace().check(run.request.model_copy(update={"max_cost": max_cost}))
    amend_request(run, drop_sources=drop_source or [], budget=budget, claim_budget=claim_budget, max_cost=max_cost)
    if run.summary.kind == "check":
        result = stream_gate(run, as_json=as_json)
    else:
        finished = run.store.runs.result(run.id) if run.summary.status == "complete" else None
        with resumable(run.id):
            result = finished or run_research(run.request, run.id)
        show_result(result, as_json=as_json)
    finish(result, fail_on)
