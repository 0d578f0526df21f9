"""`ask`, `check`, `falsify` and `resume`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from assay.cli import library, options
from assay.cli.options import DEFAULT, ClaimBudget, Collection, Depth, Engine, Json, Only, QueryBudget, RunId, Sources
from assay.cli.output import FAIL_ON_MATCHED, PARTIAL, plural, print_json, say, show
from assay.errors import InputError

if TYPE_CHECKING:
    from assay.runs.run import Run
    from assay.schemas.requests import Request
    from assay.schemas.results import Result

app = typer.Typer()


def _known_outcomes(given: list[str] | None) -> list[str]:
    from assay.gate.attribution import FAIL_ON

    names = _listed(given)
    if unknown := [name for name in names if name not in FAIL_ON]:
        raise InputError(f"--fail-on takes {', '.join(FAIL_ON)}, not {unknown[0]!r}.")
    return names


FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LIST",
        callback=_known_outcomes,
        help="Exit with status 4 on falsified, or weakened or worse; for a draft also attribution, or one status.",
    ),
]
Output = Annotated[Path | None, typer.Option(help="Also write a report: .html, .md, .json, .bib or .ris.")]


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

    _check_output(output, *(add_first or []))
    request = _request(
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
        include_domains=_listed(include_domain),
        exclude_domains=_listed(exclude_domain),
    )
    if add_first and "library" not in request.sources:
        raise InputError("--from adds to the library, so --sources must include library.")
    added = library.add_files(add_first, collection) if add_first else None
    if added:
        say(library.summarize(added))
    workspace().check(request)
    with _resumable():
        result = run_research(request)
    show_result(result, as_json=as_json)
    _finish(result, output=output)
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
    _check_output(output, file, document, bib, *(document.parent.glob("*.bib") if document else []))
    request = _request(
        "library" if document and sources is None else sources,
        depth=depth,
        engine=engine,
        collection=collection,
        only=chosen,
        query_budget=query_budget,
        claim_budget=claim_budget,
        max_cost=max_cost,
        since=since,
        include_domains=_listed(include_domain),
        exclude_domains=_listed(exclude_domain),
    )
    if document:
        run = start_draft_check(request, document, bib, private=not shared_server)
    elif file:
        run = start_check(request, parse_claims(read_text(file), file))
    else:
        run = start_check(request, [checked_text(claim or "", "The claim")])
    _finish(_gate(run, as_json=as_json), fail_on, output)


@app.command()
def falsify(trace_id: RunId, fail_on: FailOn = None, as_json: Json = False) -> None:
    """Run the gate alone on a run's findings. Those that have had their round are skipped."""
    from assay.tasks.workspace import workspace

    run = workspace().run(trace_id)
    if not run.has_findings:
        raise InputError(f"The run {run.id} has no findings to test. If it is unfinished, use `assay resume`.")
    _finish(_gate(run, as_json=as_json), fail_on)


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
        result = _gate(run, as_json=as_json)
    else:
        finished = run.store.runs.result(run.id) if run.summary.status == "complete" else None
        with _resumable(run.id):
            result = finished or run_research(run.request, run.id)
        show_result(result, as_json=as_json)
    _finish(result, fail_on)


def show_result(result: "Result", *, as_json: bool) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        from assay.cli.render import answer_view

        show(answer_view(result))


def _request(sources: str | None, **given: Any) -> "Request":
    from assay.runs.inputs import make_request
    from assay.settings import comma_list, load_settings

    return make_request(load_settings(), sources=None if sources is None else comma_list(sources), **given)


def _check_output(output: Path | None, *inputs: Path | None) -> None:
    if output:
        from assay.reports.export import check_writable, format_for

        format_for(output)
        check_writable(output, [path for path in inputs if path])


def _listed(given: list[str] | None) -> list[str]:
    from assay.settings import comma_list

    return comma_list(",".join(given or []))


def _gate(run: "Run", *, as_json: bool) -> "Result":
    from assay.cli.render import closing_view
    from assay.cli.stream import streaming_findings
    from assay.orchestration.launch import run_gate

    with _resumable(run.id), streaming_findings(run, as_json=as_json):
        result = run_gate(run.id)
    if as_json:
        for gap in result.gaps:
            say(f"gap ({gap.category}): {gap.detail}")
    else:
        show(closing_view(result))
    return result


@contextmanager
def _resumable(run_id: str = "ID") -> Iterator[None]:
    from assay.tasks.workspace import workspace

    interrupted = workspace().interrupted

    def stop(*_: object) -> None:
        interrupted.set()
        say(f"Interrupted. What was done is kept: `assay runs` lists it, and `assay resume {run_id[:8]}` finishes it.")
        say("Waiting for the steps under way. Press Ctrl-C again to stop at once.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _finish(result: "Result", fail_on: list[str] | None = None, output: Path | None = None) -> None:
    from assay.gate.attribution import fails

    if output:
        from assay.reports.export import write_report
        from assay.tasks.workspace import workspace

        write_report(workspace().run(result.trace_id), output)
        say(f"Wrote {output}.")
    matched = sum(fails(finding, fail_on or []) for finding in result.findings)
    if result.status == "partial":
        say(f"The run is partial. Finish it with `assay resume {result.trace_id}`.")
    if matched:
        say(f"--fail-on {','.join(fail_on or [])} matched {plural(matched, 'finding')}.")
        raise typer.Exit(FAIL_ON_MATCHED)
    if result.status == "partial":
        raise typer.Exit(PARTIAL)
